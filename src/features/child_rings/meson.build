uses = ['os', 'format', 'record']
sources = files('child_rings.c')
