tool_sources += files('flamegraph.c')
tool_sources += custom_target(
  input: 'page.html',
  output: 'page.c',
  command: [find_program('embed.sh'), 'luge_flamegraph_page', '@INPUT@'],
  capture: true,
)
