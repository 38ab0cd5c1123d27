shared_sources += files('elf_file.c', 'functions.c', 'sled_map.c')
agent_sources += files('id_table.c', 'ids.c', 'module.c', 'object_file.c', 'signature.c')
agent_sources += files('names.c', 'patching.c', 'unmatched.c')
scalar_sources += files('details.c', 'registry_lock.c', 'watched.c')
