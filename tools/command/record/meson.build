uses = [
  'options',
  'lib/util',
  'lib/trace',
  'lib/symbols',
  'lib/recording',
  'lib/load',
  'lib/analysis',
  'lib/process',
  'lib/launch',
  'lib/inject',
  'command',
]
sources = files(
  'attached.c', 'child.c', 'outcome.c', 'record.c', 'repeat.c', 'resolve.c', 'summary.c',
)
