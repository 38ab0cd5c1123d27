tool_sources += files('recording.c', 'selection.c')
