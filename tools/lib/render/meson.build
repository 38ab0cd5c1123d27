uses = ['names', 'options', 'lib/util']
sources = files(
  'csv.c',
  'document.c',
  'json.c',
  'render.c',
  'renderer.c',
  'spellings.c',
  'table.c',
  'terminal.c',
  'text.c',
  'text_table.c',
)
