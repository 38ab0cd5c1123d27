# The pages are made from the command's own tables, so a cross build needs an exe_wrapper for them.
if meson.can_run_host_binaries()
  tables = custom_target('tables', output: 'tables.tsv', command: [luge, '--describe'], capture: true)
  foreach page, section : {'luge.1': 'man1', 'libluge.7': 'man7'}
    custom_target(page,
      input: ['../tools/scripts/manual.py', tables, 'man' / page + '.in'],
      output: page,
      command: [find_program('python3'), '@INPUT@', '@OUTPUT@'],
      install: true,
      install_dir: get_option('mandir') / section,
    )
  endforeach
else
  warning('the man pages are left out; name an exe_wrapper in the cross file to build them')
endif

install_data('../tools/scripts/completion.sh',
  rename: 'luge',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
