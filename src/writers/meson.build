agent_sources += files('catalog.c', 'stream.c')
scalar_sources += files('trace.c')
