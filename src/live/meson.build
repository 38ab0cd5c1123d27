agent_sources += files('api.c', 'control.c', 'snapshot.c')
scalar_sources += files('watch.c')
agent_sources += files('xray_api.c', 'xray_objects.c', 'xray_symbols.c')
