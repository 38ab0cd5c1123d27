uses = ['base', 'elf', 'os', 'format', 'names', 'options']
sources = files('elf_file.c', 'functions.c', 'guard.c', 'island.c', 'nearby.c', 'sled_map.c')
scalar_sources = files('bindings.c', 'code_ranges.c', 'observer.c', 'tails.c', architecture + '.c')
