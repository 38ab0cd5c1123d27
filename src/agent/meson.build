uses = [
  'base', 'elf', 'os', 'options', 'clock', 'patch', 'queue', 'trace', 'record', 'writers',
  'modules', 'trampolines',
]
uses += features
sources = files(
  'activation.c', 'agent.c', 'api.c', 'environment.c', 'executable.c', 'features.c', 'hooks.c',
  'launch.c', 'variables.c', architecture + '.S',
)
