uses = [
  'options',
  'lib/util',
  'lib/render',
  'lib/trace',
  'lib/symbols',
  'lib/recording',
  'lib/load',
  'lib/analysis',
  'lib/launch',
  'command',
  'command/page',
]
sources = files(
  'comparison.c',
  'diff.c',
  'obstacles.c',
  'page.c',
  'side.c',
  'table.c',
  'verdict.c',
  'view.c',
)
sources += custom_target(
  input: 'page.js',
  output: 'luge_diff_script.c',
  command: [embed, 'luge_diff_script', '@INPUT@'],
  capture: true,
)
