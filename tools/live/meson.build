tool_sources += files(
  'attach.c',
  'control.c',
  'file.c',
  'growth.c',
  'rates.c',
  'screen.c',
)
