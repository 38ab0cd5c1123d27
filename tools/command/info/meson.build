uses = ['lib/util', 'lib/render', 'lib/reader', 'command']
sources = files('info.c', 'process.c', 'tables.c', 'text.c')
