agent_sources += files('destination.c', 'publish.c', 'snapshot.c')
