agent_sources += files('api.c', 'objects.c', 'symbols.c')
