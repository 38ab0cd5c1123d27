uses = ['os', 'options', 'queue', 'trace', 'record', 'modules']
sources = files('control.c')
