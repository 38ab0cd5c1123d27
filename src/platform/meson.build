agent_sources += files('file_sink.c', 'heap.c', 'lock.c', 'mappings.c', 'memory_sink.c', 'task.c')
shared_sources += files('draft.c', 'socket.c', 'system.c')
shared_scalar_sources += files('memory.c', 'signals.c')
agent_sources += files('file_sharing.c')
