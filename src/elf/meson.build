shared_sources += files('image.c', 'sections.c', 'symbols.c')
agent_sources += files('llvm_runtime.c')
