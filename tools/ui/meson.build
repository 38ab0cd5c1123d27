tool_sources += files(
  'escape.c',
  'fail.c',
  'human.c',
  'json.c',
  'progress.c',
  'table.c',
  'terminal.c',
)
