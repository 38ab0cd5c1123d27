tool_dependencies += dependency('zlib')
tool_sources += files(
  'catalog.c',
  'chunks.c',
  'mapped_copy.c',
  'merge.c',
  'output.c',
  'snapshot.c',
)
