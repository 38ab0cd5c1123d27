uses = ['lib/util', 'lib/render', 'lib/recording', 'lib/analysis', 'command']
sources = files('inquiry.c', 'slowest.c', 'tables.c', 'text.c')
