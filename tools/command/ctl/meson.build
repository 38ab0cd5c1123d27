tool_sources += files('control.c', 'ctl.c')
