# The integration tests and the benchmark compile their own programs: see tools/test.sh.
cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('unit')
endif
if get_option('fuzzers')
  subdir('fuzz')
endif
