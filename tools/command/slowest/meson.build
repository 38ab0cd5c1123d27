uses = ['lib/util', 'lib/render', 'lib/recording', 'lib/analysis', 'command']
sources = files('result.c', 'slowest.c', 'tables.c', 'text.c')
