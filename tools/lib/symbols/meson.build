uses = ['base', 'patch', 'lib/util', 'lib/trace']
sources = files('conventions.c', 'debug_files.c', 'lines.c', 'prototype.c', 'sources.c', 'types.c', 'variables.c')
dependencies = [libdw, libelf]
