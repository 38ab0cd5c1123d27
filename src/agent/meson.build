uses = [
  'base', 'elf', 'os', 'format', 'options', 'clock', 'patch', 'queue', 'trace', 'record', 'writers',
  'modules', 'trampolines',
]
uses += features
sources = files(
  'activation.c', 'agent.c', 'api.c', 'environment.c', 'exec_hooks.c', 'executable.c', 'features.c',
  'hooks.c', 'launch.c', 'next.c', 'variables.c', architecture + '.S',
)
