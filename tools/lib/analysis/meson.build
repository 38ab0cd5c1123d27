uses = ['base', 'calls', 'lib/util', 'lib/recording', 'lib/walk']
sources = files(
  'diff.c',
  'excess.c',
  'flat_profile.c',
  'histogram.c',
  'labels.c',
  'overhead.c',
  'slowest.c',
  'tree.c',
  'trigger_matches.c',
  'values.c',
)
