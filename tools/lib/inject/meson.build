uses = [
  'base', 'elf', 'os', 'format', 'options', 'patch', 'sinks', 'lib/util', 'lib/launch',
]
sources = files('unported.c')
if architecture == 'x86_64'
  sources = files(
    'attachment.c', 'conversation.c', 'objects.c', 'obstacles.c', 'process.c', 'quiet.c',
    'safe_point.c', 'stack.c', 'stop.c', 'stub.c', 'stub_code.S',
  )
  dependencies = [libdw, libelf]
endif
