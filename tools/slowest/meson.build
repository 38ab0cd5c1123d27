tool_sources += files(
  'inquiry.c',
  'tables.c',
  'text.c',
)
