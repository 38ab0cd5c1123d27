uses = ['base', 'os', 'format', 'clock', 'patch', 'trace', 'record']
sources = files(
  'id_table.c', 'module.c', 'names.c', 'object_file.c', 'patching.c', 'registry.c', 'scanned.c',
  'unmatched.c',
)
