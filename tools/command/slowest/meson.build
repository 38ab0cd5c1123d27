uses = ['lib/util', 'lib/render', 'lib/recording', 'lib/analysis', 'command', 'command/page']
sources = files(
  'explanation.c',
  'explanation_data.c',
  'explanation_text.c',
  'muting.c',
  'notes.c',
  'page.c',
  'resolution.c',
  'result.c',
  'slowest.c',
  'tables.c',
  'text.c',
  'timelines.c',
)
sources += custom_target(
  input: ['axis.js', 'scatter.js', 'track.js', 'timeline.js', 'page.js'],
  output: 'luge_slowest_script.c',
  command: [embed, 'luge_slowest_script', '@INPUT@'],
  capture: true,
)
