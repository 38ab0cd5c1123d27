shared_sources += files('calls.c', 'chunk.c', 'pack.c', 'stacks.c', 'stop.c', 'unpack.c')
