uses = ['format', 'calls', 'options', 'lib/util']
sources = files(
  'chunks.c',
  'clock.c',
  'holds.c',
  'loader.c',
  'object_records.c',
  'objects.c',
  'records.c',
  'runs.c',
  'tally.c',
  'timebase.c',
  'trace.c',
)
