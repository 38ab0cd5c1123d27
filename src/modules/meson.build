uses = ['base', 'os', 'elf', 'format', 'options', 'clock', 'patch', 'queue', 'trace', 'record']
sources = files(
  'build_hash.c', 'id_table.c', 'ids.c', 'module.c', 'names.c', 'object_file.c', 'patching.c',
  'registry.c', 'scanned.c', 'unmatched.c',
)
scalar_sources = files('registry_lock.c')
