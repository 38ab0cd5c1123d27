uses = ['base', 'os', 'format', 'calls', 'clock', 'queue', 'trace', 'record', 'modules']
sources = files('budget.c', 'policy.c', 'usage.c')
