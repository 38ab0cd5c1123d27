uses = ['patch', 'lib/util', 'lib/trace']
sources = files('conventions.c', 'debug_files.c', 'lines.c', 'signature.c', 'sources.c', 'types.c')
dependencies = [libdw, libelf]
