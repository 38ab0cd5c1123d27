tool_sources += files(
  'blind_spots.c',
  'details.c',
  'frames.c',
  'interleave.c',
  'meanings.c',
  'notes.c',
  'shared_stacks.c',
  'sum_walk.c',
  'switches.c',
  'walk.c',
)
