uses = [
  'os',
  'options',
  'sinks',
  'lib/util',
  'lib/trace',
  'lib/live',
  'lib/load',
  'lib/write',
  'lib/launch',
  'command',
]
sources = files('admission.c', 'collect.c', 'collector.c', 'listener.c', 'live_copy.c', 'save.c')
