uses = [
  'base', 'elf', 'os', 'format', 'calls', 'options', 'clock', 'patch', 'queue', 'sinks', 'trace',
]
sources = files(
  'build_hash.c', 'config.c', 'destination.c', 'helper.c', 'ids.c', 'mode.c', 'pool.c',
  'recorder.c', 'ring.c', 'stream.c',
)
scalar_sources = files('process.c', 'registry_lock.c', 'section.c')
