tool_sources += files('growth.c', 'rates.c', 'screen.c', 'top.c')
