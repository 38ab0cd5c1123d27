shared_sources += files('elf_file.c', 'functions.c', 'image.c', 'sled_map.c', 'symbols.c')
agent_sources += files('ids.c', 'module.c', 'object_file.c', 'registry.c', 'signature.c')
agent_sources += files('llvm_runtime.c', 'patching.c', 'unmatched.c')
scalar_sources += files('details.c', 'watched.c')
