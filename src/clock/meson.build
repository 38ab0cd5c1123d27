uses = ['elf', 'os', 'format', 'options']
sources = files('clock.c', 'vdso.c', architecture + '.c')
scalar_sources = files('clock_scalar.c')
