tool_sources += files('agent.c', 'binary.c', 'folder.c')
