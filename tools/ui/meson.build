tool_sources += files(
  'escape.c',
  'fail.c',
  'human.c',
  'json.c',
  'table.c',
  'terminal.c',
)
