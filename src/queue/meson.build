uses = ['base', 'os', 'format']
sources = files('cursor.c', 'queue.c')
