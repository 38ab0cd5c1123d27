uses = [
  'os', 'options', 'patch', 'lib/util', 'lib/live', 'lib/symbols', 'lib/load', 'lib/process',
]
sources = files(
  'agent.c', 'binary.c', 'debug_view.c', 'folder.c', 'gcc_folder.c', 'installation.c',
  'libraries.c', 'repeats.c',
)

# The command finds the agent from where it is itself, so that an installation can be moved.
libdir_from_bindir = get_option('prefix') / get_option('libdir')
if not get_option('bindir').startswith('/') and not get_option('libdir').startswith('/')
  libdir_from_bindir = get_option('libdir')
  foreach part : get_option('bindir').split('/')
    libdir_from_bindir = '..' / libdir_from_bindir
  endforeach
endif
c_args = ['-DLUGE_LIBDIR_FROM_BINDIR="@0@"'.format(libdir_from_bindir)]
