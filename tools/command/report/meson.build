uses = [
  'names',
  'lib/util',
  'lib/render',
  'lib/recording',
  'lib/reader',
  'lib/analysis',
  'lib/write',
  'command',
]
sources = files(
  'call_tree.c',
  'callers.c',
  'closing.c',
  'coverage.c',
  'durations.c',
  'functions.c',
  'hottest.c',
  'muted.c',
  'native_stacks.c',
  'report.c',
  'rows.c',
  'view.c',
)
