agent_sources += files('control.c')
scalar_sources += files('coroutine_calls.c', 'watch.c')
