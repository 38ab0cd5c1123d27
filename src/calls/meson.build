uses = ['base', 'os', 'format']
sources = files(
  'call_tree.c',
  'calls.c', 'checkpoint.c', 'dates.c', 'dormant.c', 'histograms.c', 'intervals.c', 'journal.c',
  'open_calls.c', 'plain_calls.c', 'profile.c', 'profiler.c', 'stacks.c', 'tally.c', 'track.c',
)
