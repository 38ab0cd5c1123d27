uses = [
  'base', 'os', 'format', 'options', 'clock', 'patch', 'queue', 'trace', 'record', 'writers',
  'modules',
]
sources = files('timer.c', 'triggers.c')
scalar_sources = files('coroutine_calls.c', 'timer_scalar.c')
