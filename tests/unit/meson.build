# NAME_test.c tests the module NAME.
unit_tests = [
  'bytes',
  'decode_' + architecture,
  'demangle',
  'filter',
  'filter_file',
  'glob',
  'guard',
  'heap',
  'map',
  'output_path',
  'settings',
  'sled_map',
  'text',
  'units',
]

# Not link_whole: a test must take only the modules that it calls, not the agent's start-up.
unit_support = declare_dependency(
  link_with: [
    static_library('unit-support', 'checked_allocator.c', dependencies: [shared_code, cmocka]),
    agent_library,
    scalar_library,
  ],
  dependencies: [shared_code, cmocka],
)

foreach name : unit_tests
  test(name, executable(name + '_test', name + '_test.c', dependencies: unit_support),
    protocol: 'tap',
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
  )
endforeach
