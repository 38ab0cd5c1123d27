uses = ['base', 'os', 'format']
sources = files('queue.c')
scalar_sources = files('cursor.c')
