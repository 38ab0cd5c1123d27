agent_sources += files(
  'catalog.c',
  'chunks.c',
  'counters.c',
  'profile.c',
  'ring.c',
  'sharing.c',
  'sieve.c',
  'stream.c',
)
scalar_sources += files('trace.c')
