uses = ['base', 'os']
sources = files(
  'anchors.c', 'change_log.c', 'chunk.c', 'index.c', 'pack.c', 'seal.c', 'stop.c', 'unpack.c',
)
scalar_sources = files('libcalls.c')

dependencies = [compressors, xxhash]
