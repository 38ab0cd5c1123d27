shared_sources += files('elf_file.c', 'functions.c', 'sled_map.c')
shared_scalar_sources += files(architecture + '.c')
agent_sources += files('guard.c', 'island.c')
scalar_sources += files('code_ranges.c', 'tails.c')
