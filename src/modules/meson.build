uses = [
  'base', 'elf', 'os', 'format', 'names', 'options', 'clock', 'patch', 'queue', 'trace', 'record',
]
sources = files(
  'holding.c', 'id_table.c', 'lazy_tails.c', 'loading.c', 'name_list.c', 'names.c', 'object_file.c',
  'objects.c', 'patching.c', 'registry.c', 'repatch.c', 'restoring.c', 'scanned.c', 'selected.c',
  'unmatched.c', 'visits.c',
)
