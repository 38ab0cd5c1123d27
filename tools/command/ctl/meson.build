uses = [
  'os',
  'options',
  'lib/util',
  'lib/render',
  'lib/trace',
  'lib/live',
  'lib/process',
  'command',
]
sources = files('control.c', 'ctl.c')
