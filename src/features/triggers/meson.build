scalar_sources += files('coroutine_calls.c', 'timer.c', 'triggers.c')
