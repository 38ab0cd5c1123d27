uses = ['elf', 'os', 'format', 'options']
sources = files('vdso.c')
scalar_sources = files('clock.c', architecture + '.c')
