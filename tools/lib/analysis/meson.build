uses = ['base', 'calls', 'lib/util', 'lib/recording', 'lib/walk']
sources = files(
  'diff.c',
  'excess.c',
  'histogram.c',
  'labels.c',
  'overhead.c',
  'profile.c',
  'slowest.c',
  'tree.c',
  'triggers.c',
  'values.c',
)
