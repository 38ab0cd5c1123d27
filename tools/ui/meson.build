tool_sources += files(
  'composer.c',
  'escape.c',
  'fail.c',
  'human.c',
  'json.c',
  'progress.c',
  'table.c',
  'terminal.c',
)
