tool_sources += files('catalog.c', 'chunks.c', 'merge.c', 'output.c', 'snapshot.c', 'sums.c')
