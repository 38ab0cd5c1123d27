uses = ['names', 'lib/util', 'lib/render', 'lib/analysis', 'lib/write', 'lib/launch', 'command']
sources = files('filter.c', 'list.c')
