uses = ['base', 'record', 'modules', 'features/control']
sources = files('api.c', 'objects.c', 'symbols.c')
