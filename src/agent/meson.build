uses = [
  'base', 'elf', 'os', 'format', 'options', 'clock', 'patch', 'queue', 'trace', 'record', 'writers',
  'modules', 'trampolines',
]
uses += features
sources = files(
  'activation.c', 'agent.c', 'api.c', 'door.c', 'environment.c', 'executable.c', 'features.c',
  'hooks.c', 'launch.c', 'variables.c', architecture + '.S',
)
