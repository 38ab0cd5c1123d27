# Each folder adds its files to these.
shared_sources = [] # for the agent and the command
agent_sources = []
# Run from a trampoline before the program's vector registers are saved.
scalar_sources = []
shared_scalar_sources = []

subdir('agent')
subdir('base')
subdir('calls')
subdir('clock')
subdir('elf')
subdir('features/backtrace')
subdir('features/budget')
subdir('features/call_filter')
subdir('features/capture')
subdir('features/control')
subdir('features/triggers')
subdir('features/xray_api')
subdir('format')
subdir('modules')
subdir('options')
subdir('os')
subdir('patch')
subdir('queue')
subdir('record')
subdir('sinks')
subdir('trace')
subdir('trampolines')
subdir('writers')

# libiberty's Rust demangler, with its calls of the allocator sent to options/demangle.c. Linking it
# apart from the rest leaves all other calls of malloc as they are.
search_arguments = []
foreach argument : get_option('c_link_args')
  if argument.startswith('-L') or argument.startswith('--sysroot=')
    search_arguments += argument
  endif
endforeach
shared_sources += custom_target('rust-demangler',
  output: 'rust_demangler.o',
  command: [
    cc.cmd_array(), search_arguments, '-r', '-nostdlib', '-Wl,--build-id=none',
    '-Wl,--undefined=rust_demangle_callback', '-Wl,--wrap=malloc,--wrap=realloc,--wrap=free',
    '-l:libiberty.a', '-o', '@OUTPUT@',
  ],
)

source_includes = include_directories('.')
shared_dependencies = [compressors, libiberty, xxhash]

# Link-time optimisation would mix these with code that is built without the restriction.
scalar_options = {
  'c_args': ['-mgeneral-regs-only', '-fno-builtin'],
  'override_options': ['b_lto=false'],
}

shared_code = declare_dependency(
  link_with: [
    static_library('luge-shared', shared_sources, dependencies: shared_dependencies),
    static_library('luge-shared-scalar', shared_scalar_sources, kwargs: scalar_options),
  ],
  include_directories: source_includes,
  dependencies: shared_dependencies,
)

scalar_library = static_library('luge-scalar', scalar_sources, kwargs: scalar_options)
agent_library = static_library('luge-agent', agent_sources,
  include_directories: '../include',
  dependencies: libunwind_headers,
)

version_script = meson.current_source_dir() / 'agent/libluge.map'
agent = shared_library('luge', 'format/zstd_trace.c',
  link_whole: [agent_library, scalar_library],
  dependencies: shared_code,
  link_args: [
    '-Wl,--version-script=' + version_script,
    '-static-libgcc',
    '-Wl,--gc-sections',
    '-Wl,-z,now', # lazy binding would run the loader inside a trampoline
    '-Wl,-z,nodelete',
  ],
  link_depends: version_script,
  install: true,
)
