uses = [
  'base', 'elf', 'os', 'format', 'clock', 'patch', 'queue', 'trace', 'record', 'modules',
  'trampolines',
]
sources = files(
  'backtrace.c', 'finder.c', 'library.c', 'memory_reader.c', 'objects.c', 'unwind_lock.c',
  'walk.c', architecture + '.c',
)
scalar_sources = files('backtrace_scalar.c')

sources += files(cc.get_define('__ARM_EABI__') != '' ? 'tables_exidx.c' : 'tables_eh_frame.c')

# Only its headers. The agent loads the library itself, and only when backtraces are asked for.
dependencies = libraries['libunwind'].partial_dependency(compile_args: true, includes: true)
