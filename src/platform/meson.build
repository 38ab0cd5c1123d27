agent_sources += files('file_sink.c', 'heap.c', 'lock.c', 'mappings.c', 'system.c', 'task.c')
scalar_sources += files('memory.c', 'signals.c')
