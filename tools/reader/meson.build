tool_sources += files(
  'chunks.c',
  'debug_files.c',
  'frames.c',
  'lines.c',
  'live_ring.c',
  'meanings.c',
  'overlap.c',
  'recording.c',
  'records.c',
  'rings.c',
  'runs.c',
  'selection.c',
  'sources.c',
  'switches.c',
  'trace.c',
  'walk.c',
)
tool_dependencies += dependency('libdw')
