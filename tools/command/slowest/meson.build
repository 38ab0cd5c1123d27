uses = ['lib/util', 'lib/render', 'lib/recording', 'lib/analysis', 'command']
sources = files('resolution.c', 'result.c', 'slowest.c', 'tables.c', 'text.c')
