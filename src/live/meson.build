agent_sources += files('api.c', 'control.c', 'snapshot.c')
scalar_sources += files('watch.c')
