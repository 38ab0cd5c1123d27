tool_sources += files(
  'basic.c',
  'convert.c',
  'fdr.c',
  'import.c',
  'instr_map.c',
  'log.c',
  'maps.c',
  'names.c',
  'thread.c',
)
