uses = ['os', 'format', 'clock', 'queue', 'trace', 'record', 'trampolines']
sources = files('estimate.c')
