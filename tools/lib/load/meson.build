tool_sources += files('load.c', 'overlap.c', 'search.c')
