uses = [
  'base', 'elf', 'os', 'format', 'clock', 'patch', 'queue', 'trace', 'record', 'modules',
  'trampolines',
]
sources = files(
  'backtrace.c', 'library.c', 'memory_reader.c', 'objects.c', 'unwind_lock.c', 'walk.c',
  architecture + '.c',
)
scalar_sources = files('backtrace_scalar.c')

# The C library knows the format of the unwind tables: only one comes with a count of entries.
is_counted = cc.has_member('struct dl_find_object', 'dlfo_eh_count',
  prefix: '#define _GNU_SOURCE\n#include <dlfcn.h>',
)
sources += files(is_counted ? 'tables_exidx.c' : 'tables_eh_frame.c')

# Only its headers. The agent loads the library itself, and only when backtraces are asked for.
dependencies = dependency('libunwind').partial_dependency(compile_args: true, includes: true)
