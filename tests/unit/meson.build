# NAME_test.c tests the module NAME.
unit_tests = [
  'bytes',
  'calls_property',
  'decode_' + architecture,
  'demangle',
  'escape',
  'filter',
  'filter_file',
  'glob',
  'guard',
  'heap',
  'histogram',
  'map',
  'output_path',
  'pack',
  'queue',
  'settings',
  'skim',
  'sled_map',
  'text',
  'units',
]

# Not link_whole: a test must take only the modules that it calls, not the agent's start-up.
unit_support = declare_dependency(
  link_with: [
    static_library('unit-support', 'checked_allocator.c', 'story.c',
      dependencies: [shared_code, cmocka],
    ),
    agent_library,
    scalar_library,
  ],
  dependencies: [tool_code, cmocka, dependency('threads')],
)

foreach name : unit_tests
  test(name, executable(name + '_test', name + '_test.c', dependencies: unit_support),
    protocol: 'tap',
    timeout: 300,
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
  )
endforeach
