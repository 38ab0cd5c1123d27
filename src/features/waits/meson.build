uses = ['base', 'os', 'format', 'options', 'clock', 'queue', 'record']
sources = files('waits.c', 'run_queue.c')
scalar_sources = files('run_queue_scalar.c', 'waits_scalar.c')
