uses = ['base', 'os', 'format']
sources = files(
  'arguments.c', 'braces.c', 'demangle.c', 'filter_file.c', 'glob.c', 'libcall_choice.c',
  'name_filter.c', 'output_path.c', 'settings.c', 'triggers.c', 'units.c', 'xray_options.c',
)

dependencies = libiberty

# libiberty's Rust demangler, with its calls of the allocator sent to demangle.c. Linking it
# apart from the rest leaves all other calls of malloc as they are.
search_arguments = []
foreach argument : get_option('c_link_args')
  if argument.startswith('-L') or argument.startswith('--sysroot=')
    search_arguments += argument
  endif
endforeach
sources += custom_target('rust-demangler',
  output: 'rust_demangler.o',
  command: [
    cc.cmd_array(), search_arguments, '-r', '-nostdlib', '-Wl,--build-id=none',
    '-Wl,--undefined=rust_demangle_callback', '-Wl,--wrap=malloc,--wrap=realloc,--wrap=free',
    '-l:libiberty.a', '-o', '@OUTPUT@',
  ],
)
