tool_sources += files(
  'attach.c',
  'control.c',
  'file.c',
  'rates.c',
  'screen.c',
)
