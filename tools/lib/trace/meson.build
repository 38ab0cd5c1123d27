tool_sources += files(
  'chunks.c',
  'clock.c',
  'holds.c',
  'loader.c',
  'objects.c',
  'records.c',
  'runs.c',
  'tally.c',
  'timebase.c',
  'trace.c',
)
