uses = ['calls', 'options', 'lib/util', 'lib/trace', 'lib/recording']
sources = files(
  'annotations.c',
  'blind_spots.c',
  'captures.c',
  'frames.c',
  'function_info.c',
  'interleave.c',
  'patch_changes.c',
  'shared_stacks.c',
  'sum_walk.c',
  'thread.c',
  'visitor.c',
  'walk.c',
)
