uses = ['base', 'patch', 'lib/util', 'lib/trace']
sources = files('conventions.c', 'debug_files.c', 'lines.c', 'prototype.c', 'sources.c', 'types.c')
dependencies = [libdw, libelf]
