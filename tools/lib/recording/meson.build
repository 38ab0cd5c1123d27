uses = ['format', 'names', 'options', 'lib/util', 'lib/trace', 'lib/symbols']
sources = files('places.c', 'recording.c', 'sampling.c', 'selection.c')
