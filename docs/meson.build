# The pages take their flags and variables from the command, which must be able to run here.
if not meson.is_cross_build()
  foreach page, section : {'luge.1': 'man1', 'libluge.7': 'man7'}
    custom_target(page,
      input: ['../tools/manual.py', 'man' / page + '.in'],
      output: page,
      command: [find_program('python3'), '@INPUT0@', luge, '@INPUT1@', '@OUTPUT@'],
      install: true,
      install_dir: get_option('mandir') / section,
    )
  endforeach
endif

install_data('../tools/completion.sh',
  rename: 'luge',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
)
