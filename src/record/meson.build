uses = ['os', 'elf', 'format', 'calls', 'options', 'clock', 'patch', 'queue', 'sinks', 'trace']
sources = files(
  'config.c', 'destination.c', 'helper.c', 'mode.c', 'pool.c', 'recorder.c', 'ring.c', 'stream.c',
)
scalar_sources = files('process.c', 'section.c')
