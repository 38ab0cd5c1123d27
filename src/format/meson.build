shared_sources += files('calls.c', 'chunk.c', 'pack.c', 'skim.c', 'stacks.c', 'stop.c', 'unpack.c')
