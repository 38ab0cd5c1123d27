uses = ['os', 'options', 'patch', 'record', 'modules', 'trampolines']
sources = files('capture.c')
scalar_sources = files('capture_scalar.c')
