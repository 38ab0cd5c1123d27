uses = ['base']
sources = files(
  'alloc.c',
  'array.c',
  'composer.c',
  'escape.c',
  'fail.c',
  'files.c',
  'folders.c',
  'human.c',
  'mappings.c',
  'progress.c',
  'system_names.c',
)
