agent_sources += files('chunks.c', 'counters.c', 'profile.c', 'ring.c', 'sieve.c', 'stream.c')
agent_sources += files('writer.c')
