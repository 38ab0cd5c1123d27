tool_sources += files('outline.c', 'replay.c', 'spool.c')
