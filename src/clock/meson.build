uses = ['os', 'elf', 'format', 'options']
sources = files('vdso.c')
scalar_sources = files('clock.c', architecture + '.c')
