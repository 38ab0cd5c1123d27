agent_sources += files('heap.c', 'imports.c', 'libc.c', 'lock.c', 'log.c', 'mappings.c', 'peek.c', 'task.c', 'task_limits.c')
scalar_sources += files('address_space.c')
shared_sources += files('socket.c')
shared_scalar_sources += files('memory.c', 'signals.c', 'system.c')
