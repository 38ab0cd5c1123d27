uses = [
  'base', 'os', 'format', 'options', 'clock', 'patch', 'queue', 'trace', 'record', 'writers',
  'modules',
]
sources = files('allowance.c', 'timer.c', 'triggers.c')
scalar_sources = files('allowance_scalar.c', 'coroutine_calls.c', 'timer_scalar.c')
