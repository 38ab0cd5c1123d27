uses = ['os', 'format', 'clock', 'patch', 'queue', 'trace', 'record']
sources = files('cost.c', 'events.c', 'table.c', architecture + '.S')
scalar_sources = files('events_scalar.c')
