uses = ['options', 'lib/util']
sources = files('json.c', 'table.c', 'terminal.c')
