agent_sources += files('cost.c', 'meter.c')
