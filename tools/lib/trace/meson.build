uses = ['format', 'calls', 'options', 'lib/util']
sources = files(
  'chunks.c',
  'clock.c',
  'disabled.c',
  'loader.c',
  'object_records.c',
  'objects.c',
  'profile_merge.c',
  'records.c',
  'runs.c',
  'timebase.c',
  'tracefile.c',
)
