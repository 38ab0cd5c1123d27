uses = ['base', 'os', 'format']
sources = files(
  'aliases.c', 'confine.c', 'demangle.c', 'llvm_name.c', 'name_set.c', 'names.c', 'symbol.c',
  'syntax.c',
)

iberty_packages = ['libiberty-dev', 'binutils-devel (gcc-toolset-13-binutils-devel on RHEL 8)']
dependencies = cc.find_library('iberty', static: true, required: false)
if not dependencies.found() or not (cc.has_header('libiberty/demangle.h') or
    cc.has_header('demangle.h'))
  error(missing.format('libiberty', iberty_packages[0], iberty_packages[1]))
endif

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

foreach function, archive : {
  'rust_demangle_callback': ['iberty', 'libiberty.a of binutils 2.34 or later'] + iberty_packages,
  '__cxa_demangle': [
    'c++abi', 'libc++abi.a', 'libc++abi-22-dev', 'libcxxabi-static (see docs/installing.md for RHEL)',
  ],
}
  file = 'lib@0@.a'.format(archive[0])
  arguments = partial_link + [f'-Wl,--undefined=@function@', f'-l:@file@']
  if not cc.links('', args: arguments + f'-Wl,--defsym=wanted=@function@', name: file)
    error(missing.format(archive[1], archive[2], archive[3]))
  endif
  sources += custom_target(function,
    output: function + '.o',
    command: [cc.cmd_array(), arguments, '-o', '@OUTPUT@'],
  )
endforeach
