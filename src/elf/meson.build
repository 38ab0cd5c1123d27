shared_sources += files('image.c', 'symbols.c')
agent_sources += files('llvm_runtime.c')
