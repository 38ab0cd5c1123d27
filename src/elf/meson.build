uses = ['base']
sources = files('image.c', 'llvm_runtime.c', 'relocations.c', 'sections.c', 'symbols.c')
