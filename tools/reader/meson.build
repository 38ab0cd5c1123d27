tool_sources += files(
  'chunks.c',
  'debug_files.c',
  'lines.c',
  'meanings.c',
  'recording.c',
  'records.c',
  'rings.c',
  'runs.c',
  'selection.c',
  'sources.c',
  'trace.c',
  'walk.c',
)
tool_dependencies += dependency('libdw')
