uses = ['base', 'format', 'lib/util', 'lib/recording', 'lib/analysis', 'lib/write', 'lib/import', 'command']
sources = files(
  'chrome.c',
  'csv.c',
  'export.c',
  'fields.c',
  'flamegraph.c',
  'folded.c',
  'fxt.c',
  'lock_links.c',
  'paths.c',
  'perfetto.c',
  'pprof.c',
  'protobuf.c',
  'sorter.c',
  'thread_state.c',
  'timeline_walk.c',
  'tracks.c',
  'xray.c',
  'xray_map.c',
)
sources += custom_target(
  input: 'flamegraph.html',
  output: 'flamegraph_page.c',
  command: [find_program('../../scripts/embed.sh'), 'luge_flamegraph_page', '@INPUT@'],
  capture: true,
)
