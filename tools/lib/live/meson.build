uses = ['os', 'format', 'calls', 'lib/util', 'lib/trace']
sources = files(
  'counters.c',
  'live_ring.c',
  'liveness.c',
  'mapped.c',
  'moved_paths.c',
  'patch_changes.c',
  'profile_replay.c',
  'rings.c',
)
