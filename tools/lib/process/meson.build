tool_sources += files('attach.c', 'file.c')
