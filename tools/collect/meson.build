tool_sources += files('admission.c', 'collector.c', 'listener.c', 'live_copy.c', 'save.c')
