uses = [
  'base', 'elf', 'os', 'format', 'options', 'queue', 'trace', 'record', 'modules', 'agent',
]
sources = files(
  'attach.c', 'channel.c', 'detach.c', 'fork_guard.c', 'llvm_watch.c', 'remnants.c', 'renewal.c',
)
