# Each folder adds its files and libraries to these.
tool_sources = []
shared_code = declare_dependency(dependencies: [
  folder_libraries['calls'], folder_libraries['format'], folder_libraries['options'],
  folder_libraries['patch'], folder_libraries['sinks'],
])
tool_dependencies = [shared_code, dependency('libelf'), dependency('libdw'), dependency('zlib')]

subdir('command')
subdir('command/collect')
subdir('command/ctl')
subdir('command/export')
subdir('command/info')
subdir('command/record')
subdir('command/replay')
subdir('command/report')
subdir('command/slowest')
subdir('command/top')
subdir('lib/analysis')
subdir('lib/import')
subdir('lib/launch')
subdir('lib/live')
subdir('lib/load')
subdir('lib/process')
subdir('lib/recording')
subdir('lib/render')
subdir('lib/symbols')
subdir('lib/trace')
subdir('lib/util')
subdir('lib/walk')
subdir('lib/write')

# The command finds the agent from where it is itself, so that an installation can be moved.
libdir_from_bindir = get_option('prefix') / get_option('libdir')
if not get_option('bindir').startswith('/') and not get_option('libdir').startswith('/')
  libdir_from_bindir = get_option('libdir')
  foreach folder : get_option('bindir').split('/')
    libdir_from_bindir = '..' / libdir_from_bindir
  endforeach
endif

tool_code = declare_dependency(
  link_with: static_library('luge-tool', tool_sources,
    c_args: '-DLUGE_LIBDIR_FROM_BINDIR="@0@"'.format(libdir_from_bindir),
    dependencies: tool_dependencies,
  ),
  include_directories: '.',
  dependencies: tool_dependencies,
)

luge = executable('luge', 'command/main.c', dependencies: tool_code, install: true)
