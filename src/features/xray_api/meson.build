uses = ['base', 'record', 'modules']
sources = files('api.c', 'objects.c', 'symbols.c')
