uses = ['patch', 'trace', 'record', 'modules']
scalar_sources = files('capture.c')
