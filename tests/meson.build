cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('unit')
endif
if get_option('fuzzers')
  subdir('fuzz')
endif

# The integration tests compile their own programs. Debian's pytest is for the system's Python,
# which need not be the first on PATH. One that lacks pytest fails the suite, and not the build.
test_python = find_program('/usr/bin/python3', 'python3', native: true, required: false)
if test_python.found() and not get_option('tests').disabled()
  foreach suite, flags : {'integration': [], 'full': ['--full']}
    test(suite, test_python,
      suite: suite,
      args: [
        '-m', 'pytest', '-n', 'auto', meson.current_source_dir() / 'integration',
        '--build-dir', meson.project_build_root(), '--arch', architecture, flags,
      ],
      depends: [agent, luge, gcc_tools],
      workdir: meson.project_source_root(),
      # pytest uses every core itself, and each test has its own limit against a hang.
      is_parallel: false,
      timeout: 0,
      priority: -1,
    )
  endforeach
  add_test_setup('quick', exclude_suites: 'full', is_default: true)
endif
