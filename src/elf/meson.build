uses = ['base']
sources = files('image.c', 'llvm_runtime.c', 'sections.c', 'symbols.c')
