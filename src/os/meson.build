uses = ['base', 'elf']
sources = files(
  'heap.c', 'imports.c', 'libc.c', 'lock.c', 'log.c', 'mappings.c', 'peek.c', 'socket.c', 'task.c',
  'task_limits.c',
)
scalar_sources = files('address_space.c', 'memory.c', 'signals.c', 'system.c')
