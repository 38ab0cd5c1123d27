uses = ['base', 'format', 'names', 'calls', 'lib/util', 'lib/trace', 'lib/recording']
sources = files('chunks.c', 'merge.c', 'metadata.c', 'output.c', 'profile.c', 'snapshot.c')
dependencies = [zlib]
