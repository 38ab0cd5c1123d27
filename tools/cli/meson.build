tool_sources += files(
  'flags.c',
  'reading.c',
  'target.c',
)
