uses = ['base', 'elf']
sources = files(
  'heap.c', 'imports.c', 'libc.c', 'loader.c', 'log.c', 'mappings.c', 'memory.c', 'socket.c',
  'system.c', 'task.c', 'task_limits.c', architecture + '.S',
)
scalar_sources = files(
  'address_space.c', 'lock.c', 'ledger.c', 'memory_scalar.c', 'peek.c', 'signals.c', 'switches.c',
  'system_scalar.c',
)
