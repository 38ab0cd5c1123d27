agent_sources += files('file_sink.c', 'heap.c', 'lock.c', 'mappings.c', 'task.c')
shared_sources += files('system.c')
shared_scalar_sources += files('memory.c', 'signals.c')
