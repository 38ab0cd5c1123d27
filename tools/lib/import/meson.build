uses = [
  'base', 'format', 'options', 'patch', 'lib/util', 'lib/trace', 'lib/load', 'lib/write',
]
sources = files(
  'basic.c',
  'convert.c',
  'fdr.c',
  'import.c',
  'instr_map.c',
  'log.c',
  'maps.c',
  'names.c',
  'read.c',
  'thread.c',
  'yaml_map.c',
)
dependencies = [libdw, libelf, libyaml]
