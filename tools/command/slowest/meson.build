tool_sources += files('inquiry.c', 'slowest.c', 'tables.c', 'text.c')
