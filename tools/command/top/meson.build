uses = ['lib/util', 'lib/render', 'lib/trace', 'lib/analysis', 'lib/process', 'command']
sources = files('growth.c', 'measure.c', 'rates.c', 'screen.c', 'top.c')
