uses = ['format', 'lib/util', 'lib/trace', 'lib/live', 'lib/load']
sources = files('attach.c', 'file.c')
