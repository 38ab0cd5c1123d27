project('luge', 'c',
  version: '0.1.0',
  meson_version: '>=1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
architecture = host_machine.cpu_family()
if host_machine.system() != 'linux' or not import('fs').exists('src/os' / architecture + '.h')
  error('luge runs on Linux only, and on the architectures that src/os has a file for')
endif
if not cc.compiles('#include <features.h>\n_Static_assert(__GLIBC_PREREQ(2, 28), "");',
  name: 'glibc 2.28 or later',
)
  error('luge needs glibc 2.28 or later, with its headers: libc6-dev on Debian, or glibc-devel')
endif

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DLUGE_VERSION="@0@"'.format(meson.project_version()),
  '-DLUGE_MACHINE_HEADER="os/@0@.h"'.format(architecture),
  '-fvisibility=hidden',
  '-Wformat=2',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wvla',
  language: 'c',
)
if cc.get_id() == 'gcc' and cc.version().version_compare('<11')
  # It warns wrongly of a designated initialiser that has a compound literal in it.
  add_project_arguments('-Wno-missing-field-initializers', language: 'c')
endif

missing = '@0@ is missing; install @1@ on Debian, or @2@ on Fedora and RHEL'

# By its name for pkg-config: the oldest version that will do, and the packages that have it.
libraries = {}
foreach name, needs : {
  'libdw': ['0', 'libdw-dev', 'elfutils-devel'],
  'libelf': ['0', 'libelf-dev', 'elfutils-libelf-devel'],
  'liblz4': ['0', 'liblz4-dev', 'lz4-devel'],
  'libunwind': ['0', 'libunwind-dev', 'libunwind-devel'],
  'libxxhash': ['0.8', 'libxxhash-dev', 'xxhash-devel'],
  'libzstd': ['1.4.4', 'libzstd-dev', 'libzstd-devel'],
  'yaml-0.1': ['0', 'libyaml-dev', 'libyaml-devel'],
  'zlib': ['0', 'zlib1g-dev', 'zlib-devel'],
}
  libraries += {name: dependency(name, version: '>=' + needs[0], required: false)}
  if not libraries[name].found()
    what = needs[0] == '0' ? name : '@0@ @1@ or later'.format(name, needs[0])
    error(missing.format(what, needs[1], needs[2]), '(it is found through pkg-config)')
  endif
endforeach

# The agent needs no shared library but the C library: any other would join the program's symbol
# lookups, and take a soname that the program may bring itself. So these are linked statically and
# hidden. dependency(static: true) will not do, since it falls back on the shared library.
compressors = []
foreach name, rpm : {'zstd': 'libzstd-static', 'lz4': 'lz4-static'}
  package = libraries['lib' + name]
  archive = cc.find_library(name,
    static: true,
    dirs: package.get_variable('libdir'),
    required: false,
  )
  if not archive.found()
    error(missing.format(f'lib@name@.a', f'lib@name@-dev', rpm),
      '(the agent must not link the shared library)')
  endif
  compressors += [archive, package.partial_dependency(compile_args: true, includes: true)]
endforeach
xxhash = libraries['libxxhash'].partial_dependency(compile_args: true, includes: true)

# Before 2.34, glibc keeps the functions for threads and for loading in libraries of their own.
libc_parts = []
if not cc.has_function('dlopen')
  libc_parts = ['-pthread', '-Wl,--push-state,--no-as-needed,-lpthread,-ldl,--pop-state']
  add_project_link_arguments(libc_parts, language: 'c')
endif

# By folder of src/ and tools/: its static libraries, the folders that it uses directly or through
# others, and a dependency that links them all.
folder_archives = {}
folders_below = {}
folder_libraries = {}
if not find_program('python3', native: true, version: '>=3.9', required: false).found()
  error('the scripts of the build need python3 to be 3.9 or later; see docs/installing.md')
endif
check_uses = [find_program('tools/scripts/check_uses.py'), '--nm', find_program('nm').full_path()]

subdir('src')
install_headers('include/luge.h')
import('pkgconfig').generate(
  name: 'luge',
  description: 'The header for programs that take part in their own tracing; nothing to link',
  libraries: libc_parts.length() > 0 ? ['-ldl'] : [],
)
subdir('tools')
subdir('docs')
subdir('tests')
