uses = ['base']
sources = files(
  'image.c', 'llvm_runtime.c', 'lookup.c', 'relocations.c', 'sections.c', 'symbols.c',
  'unwind_index.c',
)
