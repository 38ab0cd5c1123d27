uses = ['os', 'format', 'options', 'patch', 'record', 'modules', 'trampolines']
sources = files('strings.c')
scalar_sources = files('strings_scalar.c')
