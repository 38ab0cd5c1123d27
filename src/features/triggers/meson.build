uses = [
  'base', 'os', 'options', 'clock', 'patch', 'queue', 'trace', 'record', 'writers', 'modules',
  'features/capture',
]
scalar_sources = files('coroutine_calls.c', 'timer.c', 'triggers.c')
