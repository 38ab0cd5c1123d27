tool_sources += files(
  'chunks.c',
  'meanings.c',
  'recording.c',
  'records.c',
  'rings.c',
  'runs.c',
  'selection.c',
  'trace.c',
  'walk.c',
)
