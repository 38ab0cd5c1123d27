uses = ['os', 'format', 'sinks', 'record']
sources = files('child_rings.c')
