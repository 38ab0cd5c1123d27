uses = ['base', 'os', 'format', 'calls', 'clock', 'queue', 'trace', 'record', 'modules']
sources = files('budget.c', 'launches.c', 'policy.c', 'usage.c')
scalar_sources = files('launches_scalar.c', 'stalls.c')
