uses = ['os', 'calls', 'clock', 'trace', 'record', 'modules']
sources = files('call_filter.c')
