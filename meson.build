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
if not cc.has_function('_dl_find_object')
  error('luge needs glibc 2.35 or later')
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

# The agent needs no shared library but the C library: any other would join the program's symbol
# lookups, and take a soname that the program may bring itself. So these are linked statically and
# hidden. dependency(static: true) will not do, since it falls back on the shared library.
compressors = []
foreach name, version : {'zstd': '>=1.5.1', 'lz4': '>=0'}
  package = dependency('lib' + name, version: version)
  archive = cc.find_library(name,
    static: true,
    dirs: package.get_variable('libdir'),
    required: false,
  )
  if not archive.found()
    error(('lib@0@.a is missing, and the agent must not link the shared library; install the ' +
      'static one (lib@0@-dev on Debian, lib@0@-static or @0@-static elsewhere)').format(name))
  endif
  compressors += [archive, package.partial_dependency(compile_args: true, includes: true)]
endforeach
libiberty = cc.find_library('iberty', static: true, has_headers: 'libiberty/demangle.h')
xxhash = dependency('libxxhash').partial_dependency(compile_args: true, includes: true)

# By folder of src/ and tools/: its static libraries, the folders that it uses directly or through
# others, and a dependency that links them all.
folder_archives = {}
folders_below = {}
folder_libraries = {}
check_uses = [find_program('tools/scripts/check_uses.py'), '--nm', find_program('nm').full_path()]

subdir('src')
install_headers('include/luge.h')
import('pkgconfig').generate(
  name: 'luge',
  description: 'The header for programs that take part in their own tracing; nothing to link',
)
subdir('tools')
subdir('docs')
subdir('tests')
