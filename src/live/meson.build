agent_sources += files('control.c')
scalar_sources += files('watch.c')
