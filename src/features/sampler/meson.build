uses = ['os', 'format', 'options', 'clock', 'patch', 'queue', 'trace', 'record', 'modules']
sources = files('sampler.c', 'starvation.c')
