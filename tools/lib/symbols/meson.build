tool_sources += files(
  'conventions.c',
  'debug_files.c',
  'lines.c',
  'signature.c',
  'sources.c',
  'types.c',
)
