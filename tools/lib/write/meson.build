uses = ['base', 'format', 'names', 'calls', 'options', 'lib/util', 'lib/trace', 'lib/recording']
sources = files(
  'chunks.c', 'cut.c', 'cut_thread.c', 'merge.c', 'metadata.c', 'output.c', 'profile.c', 'redact.c',
  'snapshot.c',
)
dependencies = [zlib]
