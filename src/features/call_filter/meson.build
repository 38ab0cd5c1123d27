uses = ['calls', 'clock', 'record']
sources = files('call_filter.c')
