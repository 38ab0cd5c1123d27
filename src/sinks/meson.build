uses = ['base', 'os', 'format', 'options']
sources = files(
  'draft.c', 'file_sharing.c', 'file_sink.c', 'memory_sink.c', 'protocol.c', 'publish.c',
)
