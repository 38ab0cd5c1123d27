agent_sources += files('registry.c')
