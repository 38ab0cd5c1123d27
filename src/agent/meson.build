agent_sources += files('agent.c', 'api.c', 'environment.c', 'executable.c', 'hooks.c', 'launch.c')
