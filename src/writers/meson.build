agent_sources += files('chunks.c', 'counters.c', 'growth.c', 'profile.c', 'ring.c', 'sieve.c')
agent_sources += files('stream.c', 'writer.c')
