agent_sources += files('changes.c', 'clock_jumps.c', 'extents.c', 'metadata.c', 'sharing.c')
scalar_sources += files('trace.c')
