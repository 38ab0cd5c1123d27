agent_sources += files('backtrace.c', 'imports.c', 'library.c', 'objects.c', 'reach.c')
agent_sources += files('tables_eh_frame.c', 'turns.c', 'walk.c', architecture + '.c')

# Only its headers. The agent loads the library itself, and only when backtraces are asked for.
libunwind_headers = dependency('libunwind').partial_dependency(compile_args: true, includes: true)
