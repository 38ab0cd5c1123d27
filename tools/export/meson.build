tool_dependencies += dependency('zlib')
tool_sources += files(
  'csv.c',
  'output.c',
  'protobuf.c',
)
