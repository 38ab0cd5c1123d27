tool_sources += files(
  'composer.c',
  'escape.c',
  'fail.c',
  'files.c',
  'folders.c',
  'human.c',
  'mappings.c',
  'progress.c',
)
