# gcc searches the folder of these two for programs and libraries, so nothing else goes there.
gcc_install_dir = get_option('libdir') / 'luge'

gcc_tools += import('fs').copyfile('luge.specs', install: true, install_dir: gcc_install_dir)

# It runs for every file that gcc compiles, and so links none of the command's shared libraries.
gcc_tools += executable('luge-sleds', 'lines.c', 'main.c', 'sleds.c', 'survey.c',
  include_directories: [tool_includes, source_includes],
  link_with: folder_archives['lib/util'] + folder_archives['base'],
  install: true,
  install_dir: gcc_install_dir,
)
