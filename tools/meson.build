# The folders of src/ that the command shares with the agent. It may use no other.
shared_folders = [
  'base', 'os', 'elf', 'format', 'names', 'calls', 'options', 'patch', 'queue', 'sinks',
]

# Each folder is a library. It can use only those, and folders that come before it here.
tool_folders = [
  # 1. What any command could use.
  'lib/util', 'lib/render',
  # 2. The reader.
  'lib/trace', 'lib/live', 'lib/symbols', 'lib/recording', 'lib/load', 'lib/reader',
  # 3. What is built on the reader.
  'lib/analysis', 'lib/write', 'lib/import', 'lib/process', 'lib/launch', 'lib/inject',
  # 4. What the subcommands share, with those that are one file, and then the larger ones.
  'command',
  'command/page',
  'command/collect',
  'command/ctl',
  'command/diff',
  'command/export',
  'command/info',
  'command/list',
  'command/record',
  'command/replay',
  'command/report',
  'command/slowest',
  'command/top',
]

libdw = libraries['libdw']
libelf = libraries['libelf']
libyaml = libraries['yaml-0.1']
zlib = libraries['zlib']
libm = meson.get_compiler('c').find_library('m')
# A folder also reads the headers of the libraries that those below it use.
library_headers = []
foreach name, library : libraries
  library_headers += library.partial_dependency(compile_args: true, includes: true)
endforeach
embed = find_program('scripts/embed.sh')
tool_includes = include_directories('.')

shared_libraries = []
foreach folder : shared_folders
  shared_libraries += folder_libraries[folder]
endforeach
shared_code = declare_dependency(dependencies: shared_libraries)

tool_archives = []
foreach folder : tool_folders
  # The folder's meson.build sets those that it needs.
  uses = []
  sources = []
  c_args = []
  dependencies = []
  subdir(folder)

  below = []
  foreach used : uses
    assert(used in shared_folders + tool_folders and used in folder_archives,
      f'@folder@ cannot use @used@, which is not shared or does not come before it')
    below += folders_below[used] + used
  endforeach
  own = static_library(folder.underscorify(), sources,
    c_args: c_args,
    include_directories: [tool_includes, source_includes],
    dependencies: [dependencies, library_headers],
  )

  archives_below = []
  folders_below += {folder: []}
  foreach other, archives : folder_archives
    if other in below
      archives_below += archives
      folders_below += {folder: folders_below[folder] + other}
    endif
  endforeach
  folder_archives += {folder: [own]}
  tool_archives += own
  custom_target(folder.underscorify() + '-uses',
    output: folder.underscorify() + '.checked',
    command: [
      check_uses, '--stamp', '@OUTPUT@', '--folder', meson.current_source_dir() / folder,
      '--name', folder, '--uses', uses, '--archives', own, '--below', archives_below,
    ],
    build_by_default: true,
  )
endforeach

tool_code = declare_dependency(
  link_with: tool_archives,
  include_directories: tool_includes,
  dependencies: [shared_code, libdw, libelf, libyaml, zlib, libm],
)

luge = executable('luge', 'command/main.c', dependencies: tool_code, install: true)

gcc_tools = []
if architecture == 'x86_64'
  subdir('gcc')
endif
