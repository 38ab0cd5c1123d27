agent_sources += files('control.c')
