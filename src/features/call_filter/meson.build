agent_sources += files('call_filter.c')
