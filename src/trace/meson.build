uses = ['base', 'os', 'format', 'clock', 'queue', 'sinks']
sources = files('changes.c', 'clock_jumps.c', 'extents.c', 'metadata.c', 'sharing.c', 'trace.c')
scalar_sources = files('trace_scalar.c')
