# Each folder is a library. It can use only folders that come before it here.
folders = [
  # 1. What any program could use.
  'base', 'elf', 'os',
  # 2. What the agent and the command agree on.
  'format', 'names', 'calls', 'options',
  # 3. Mechanisms, which know nothing of a recording.
  'clock', 'patch', 'queue', 'sinks',
  # 4. The recording.
  'trace', 'record', 'writers', 'modules', 'trampolines',
]
# 5. The optional features, and the entry points that tie all of it together.
features = []
foreach line : import('fs').read('agent/features.def').split('\n')
  if line.startswith('FEATURE(')
    features += 'features' / line.split('(')[1].split(')')[0]
  endif
endforeach
folders += features + ['agent', 'attach']

source_includes = include_directories('.')

foreach folder : folders
  # The folder's meson.build sets those that it needs.
  uses = []
  sources = []
  scalar_sources = [] # run from a trampoline, before the program's vector state is saved
  dependencies = []
  subdir(folder)

  below = []
  foreach used : uses
    assert(used in folder_libraries, f'@folder@ cannot use @used@, which does not come before it')
    assert(folder not in features or used not in features, f'@folder@ uses another feature')
    below += folders_below[used] + used
  endforeach
  own = []
  common = {'include_directories': [source_includes, '../include'], 'dependencies': dependencies}
  if sources.length() > 0
    own += static_library(folder.underscorify(), sources, kwargs: common)
  endif
  if scalar_sources.length() > 0
    own += static_library(folder.underscorify() + '-scalar', scalar_sources,
      c_args: ['-mgeneral-regs-only', '-fno-builtin'],
      # Link-time optimisation would mix these with code that is built without the restriction.
      override_options: ['b_lto=false'],
      kwargs: common,
    )
  endif

  archives_below = []
  folders_below += {folder: []}
  foreach other, archives : folder_archives
    if other in below
      archives_below += archives
      folders_below += {folder: folders_below[folder] + other}
    endif
  endforeach
  folder_archives += {folder: own}
  folder_libraries += {
    folder: declare_dependency(
      link_with: own + archives_below,
      include_directories: source_includes,
      dependencies: dependencies,
    ),
  }
  custom_target(folder.underscorify() + '-uses',
    output: folder.underscorify() + '.checked',
    command: [
      check_uses, '--stamp', '@OUTPUT@', '--folder', meson.current_source_dir() / folder,
      '--name', folder, '--uses', uses, '--archives', own, '--below', archives_below,
    ],
    build_by_default: true,
  )
endforeach

# Nothing refers to the functions that these export, so the linker must be told to keep them.
exporting = []
foreach folder : features + ['agent', 'attach']
  exporting += folder_archives[folder]
endforeach
version_script = meson.current_source_dir() / 'agent/libluge.map'
agent = shared_library('luge', 'format/zstd_trace.c',
  link_whole: exporting,
  dependencies: [folder_libraries['agent'], compressors],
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
