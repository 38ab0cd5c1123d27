agent_sources += files('catalog.c', 'chunks.c', 'ring.c', 'stream.c')
scalar_sources += files('trace.c')
