uses = ['base', 'os', 'format', 'calls', 'options', 'clock', 'queue', 'sinks', 'trace', 'record']
sources = files('count.c', 'history.c', 'profile.c', 'ring.c', 'snapshot.c', 'trace.c')
