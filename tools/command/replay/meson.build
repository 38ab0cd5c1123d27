uses = ['names', 'lib/util', 'lib/render', 'lib/reader', 'lib/analysis', 'command']
sources = files('outline.c', 'replay.c', 'spool.c')
