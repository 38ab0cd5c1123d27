uses = ['os', 'format', 'clock', 'patch', 'queue', 'trace', 'record']
sources = files('cost.c', 'table.c', architecture + '.S')
scalar_sources = files('events.c')
