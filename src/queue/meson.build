agent_sources += files('cursor.c', 'queue.c')
