agent_sources += files('routes.c', architecture + '.S')
