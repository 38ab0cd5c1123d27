uses = ['lib/util', 'lib/render', 'lib/trace', 'lib/analysis', 'lib/process', 'lib/reader', 'command']
sources = files('growth.c', 'measure.c', 'rates.c', 'screen.c', 'top.c')
