uses = ['lib/util', 'lib/render', 'command']
sources = files('info.c', 'process.c', 'tables.c', 'text.c')
