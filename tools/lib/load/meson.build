uses = ['format', 'options', 'lib/util', 'lib/trace', 'lib/live', 'lib/recording']
sources = files('load.c', 'overlap.c', 'search.c')
