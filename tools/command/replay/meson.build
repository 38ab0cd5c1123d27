uses = ['options', 'lib/util', 'lib/render', 'lib/walk', 'lib/analysis', 'command']
sources = files('outline.c', 'replay.c', 'spool.c')
