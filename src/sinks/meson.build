agent_sources += files('file_sharing.c', 'file_sink.c', 'memory_sink.c', 'publish.c')
shared_sources += files('draft.c', 'protocol.c')
