uses = ['base', 'format', 'calls', 'lib/util', 'lib/trace', 'lib/recording']
sources = files('catalog.c', 'chunks.c', 'merge.c', 'output.c', 'snapshot.c', 'sums.c')
dependencies = [zlib]
