uses = ['format', 'names', 'calls', 'options', 'lib/util']
sources = files(
  'chunks.c',
  'clock.c',
  'damage.c',
  'disabled.c',
  'groups.c',
  'index.c',
  'kin.c',
  'loader.c',
  'object_records.c',
  'objects.c',
  'profile_merge.c',
  'records.c',
  'runs.c',
  'seek.c',
  'timebase.c',
  'tracefile.c',
)
