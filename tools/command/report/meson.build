uses = [
  'names',
  'lib/util',
  'lib/render',
  'lib/recording',
  'lib/reader',
  'lib/analysis',
  'lib/write',
  'command',
  'command/page',
]
sources = files(
  'bins.c',
  'call_tree.c',
  'callers.c',
  'closing.c',
  'coverage.c',
  'durations.c',
  'functions.c',
  'hottest.c',
  'muted.c',
  'native_stacks.c',
  'page.c',
  'report.c',
  'rows.c',
  'view.c',
)
sources += custom_target(
  input: ['histogram.js', 'page.js'],
  output: 'luge_report_script.c',
  command: [embed, 'luge_report_script', '@INPUT@'],
  capture: true,
)
