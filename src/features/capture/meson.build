scalar_sources += files('capture.c')
