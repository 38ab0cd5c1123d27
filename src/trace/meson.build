agent_sources += files('catalog.c', 'clock_jumps.c', 'extents.c', 'sharing.c', 'switches.c')
scalar_sources += files('trace.c')
