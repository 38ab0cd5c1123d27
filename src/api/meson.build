agent_sources += files('api.c', 'xray_api.c', 'xray_objects.c', 'xray_symbols.c')
