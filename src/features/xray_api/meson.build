uses = [
  'base', 'elf', 'os', 'format', 'calls', 'options', 'clock', 'patch', 'queue', 'record', 'modules',
  'trampolines',
]
sources = files(
  'buffers.c', 'built_in.c', 'call.c', 'default_options.c', 'event_types.c', 'fdr.c', 'handlers.c',
  'log.c', 'objects.c', 'patching.c', 'profile.c', 'start.c', 'symbols.c', 'xray_api.c',
)
scalar_sources = files('handlers_scalar.c', 'objects_scalar.c')
