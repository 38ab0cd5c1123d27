agent_sources += files('count.c', 'profile.c', 'ring.c', 'snapshot.c', 'trace.c')
