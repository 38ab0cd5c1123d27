uses = ['calls', 'options', 'lib/util', 'lib/trace', 'lib/recording']
sources = files(
  'blind_spots.c',
  'details.c',
  'frames.c',
  'interleave.c',
  'meanings.c',
  'notes.c',
  'shared_stacks.c',
  'sum_walk.c',
  'switches.c',
  'thread.c',
  'visitor.c',
  'walk.c',
)
