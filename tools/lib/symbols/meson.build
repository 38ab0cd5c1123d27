uses = ['base', 'elf', 'names', 'patch', 'lib/util', 'lib/trace']
sources = files(
  'classes.c',
  'conventions.c',
  'debug_files.c',
  'entries.c',
  'inlining.c',
  'lines.c',
  'prototype.c',
  'sources.c',
  'types.c',
  'variables.c',
)
dependencies = [libdw, libelf]
