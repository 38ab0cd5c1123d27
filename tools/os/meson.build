tool_sources += files(
  'files.c',
)
