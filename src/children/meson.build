agent_sources += files('environment.c', 'executable.c', 'launch.c')
