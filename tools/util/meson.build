tool_sources += files(
  'files.c',
  'mappings.c',
)
