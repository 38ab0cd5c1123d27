agent_sources += files('helper.c', 'pool.c', 'recorder.c')
scalar_sources += files('guest.c')
