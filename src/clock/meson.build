agent_sources += files('vdso.c')
scalar_sources += files('clock.c', architecture + '.c')
