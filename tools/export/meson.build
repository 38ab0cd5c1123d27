tool_sources += files(
  'chrome.c',
  'csv.c',
  'fields.c',
  'folded.c',
  'fxt.c',
  'paths.c',
  'perfetto.c',
  'pprof.c',
  'protobuf.c',
  'sorter.c',
  'timeline.c',
  'xray.c',
  'xray_map.c',
)
subdir('flamegraph')
