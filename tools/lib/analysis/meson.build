uses = ['base', 'calls', 'lib/util', 'lib/trace', 'lib/recording', 'lib/reader']
sources = files(
  'breakdown.c',
  'call_set.c',
  'diff.c',
  'distortion.c',
  'excess.c',
  'flat_profile.c',
  'histogram.c',
  'labels.c',
  'last_calls.c',
  'overhead.c',
  'ranking.c',
  'slowest.c',
  'thread_profiles.c',
  'tree.c',
  'trigger_matches.c',
  'values.c',
)
