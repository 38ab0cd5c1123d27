tool_sources += files('info.c', 'process.c', 'tables.c', 'text.c')
