uses = [
  'options',
  'lib/util',
  'lib/render',
  'lib/trace',
  'lib/symbols',
  'lib/recording',
  'lib/load',
  'lib/analysis',
  'command',
]
sources = files('comparison.c', 'diff.c', 'obstacles.c', 'side.c', 'table.c', 'verdict.c', 'view.c')
