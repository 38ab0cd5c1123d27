uses = ['names', 'options', 'lib/util']
sources = files(
  'abridge.c',
  'csv.c',
  'document.c',
  'json.c',
  'outline.c',
  'render.c',
  'renderer.c',
  'spellings.c',
  'table.c',
  'terminal.c',
  'text.c',
  'text_table.c',
)
