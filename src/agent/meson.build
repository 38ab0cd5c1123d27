uses = [
  'os', 'elf', 'options', 'patch', 'queue', 'trace', 'record', 'writers', 'modules', 'trampolines',
  'features/backtrace', 'features/budget', 'features/control', 'features/capture', 'features/triggers', 'features/call_filter',
]
sources = files('agent.c', 'api.c', 'environment.c', 'executable.c', 'hooks.c', 'launch.c')
