tool_sources += files('catalog.c', 'merge.c')
