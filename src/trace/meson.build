agent_sources += files('catalog.c', 'sharing.c')
scalar_sources += files('trace.c')
