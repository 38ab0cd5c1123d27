uses = ['base', 'os', 'format']
sources = files(
  'aliases.c', 'confine.c', 'demangle.c', 'llvm_name.c', 'name_set.c', 'names.c', 'symbol.c',
  'syntax.c',
)

dependencies = libiberty

# Two demanglers allocate. Each is linked apart, so that what it imports can be sent to confine.c
# while all other calls of malloc stay as they are. Nothing else of libc++abi is linked.
wrapped = [
  'malloc', 'realloc', 'free', 'abort', 'abort_message', '__abort_message', '_ZSt9terminatev',
  '_ZdlPvm', '_ZdlPvj', '_Unwind_Resume', '__cxa_begin_catch', '__cxa_end_cleanup',
  '__aeabi_unwind_cpp_pr0', '__gxx_personality_v0', '_ZTVN10__cxxabiv117__class_type_infoE',
  '_ZTVN10__cxxabiv120__si_class_type_infoE',
]
partial_link = ['-r', '-nostdlib', '-Wl,--build-id=none', '-Wl,--wrap=' + ',--wrap='.join(wrapped)]
foreach argument : get_option('c_link_args')
  if argument.startswith('-L') or argument.startswith('--sysroot=')
    partial_link += argument
  endif
endforeach
# Debian keeps the versions before 22 out of the linker's path.
foreach version : [21, 20, 19]
  partial_link += f'-L/usr/lib/llvm-@version@/lib'
endforeach

foreach archive, function : {'iberty': 'rust_demangle_callback', 'c++abi': '__cxa_demangle'}
  arguments = partial_link + [f'-Wl,--undefined=@function@', f'-l:lib@archive@.a']
  if not cc.links('', args: arguments, name: f'lib@archive@.a')
    error(f'lib@archive@.a is missing; tools/deps.sh installs it on Debian, and names it elsewhere')
  endif
  sources += custom_target(function,
    output: function + '.o',
    command: [cc.cmd_array(), arguments, '-o', '@OUTPUT@'],
  )
endforeach
