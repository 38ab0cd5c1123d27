uses = ['lib/util', 'lib/render', 'lib/recording', 'lib/analysis', 'command']
sources = files(
  'explanation.c',
  'explanation_data.c',
  'explanation_text.c',
  'notes.c',
  'resolution.c',
  'result.c',
  'slowest.c',
  'tables.c',
  'text.c',
)
