tool_dependencies += dependency('zlib')
tool_sources += files(
  'chrome.c',
  'chunks.c',
  'csv.c',
  'fields.c',
  'folded.c',
  'mapped_copy.c',
  'paths.c',
  'pprof.c',
  'fxt.c',
  'output.c',
  'perfetto.c',
  'protobuf.c',
  'snapshot.c',
  'sorter.c',
  'timeline.c',
  'xray.c',
  'xray_map.c',
)
subdir('flamegraph')
