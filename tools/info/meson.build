tool_sources += files(
  'process.c',
  'tables.c',
  'text.c',
)
