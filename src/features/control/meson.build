uses = ['os', 'queue', 'trace', 'record', 'modules']
sources = files('control.c')
