tool_sources += files('admission.c', 'collector.c', 'listener.c', 'save.c')
