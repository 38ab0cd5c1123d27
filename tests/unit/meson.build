# NAME_test.c tests the module NAME.
unit_tests = [
  'anchors',
  'annotations',
  'bindings',
  'budget',
  'bytes',
  'call_tree',
  'calls_property',
  'captures',
  'diff',
  'document',
  'escape',
  'filter_file',
  'flags',
  'functions',
  'glob',
  'guard',
  'heap',
  'histogram',
  'histograms',
  'libcall_choice',
  'map',
  'name_filter',
  'names',
  'output_path',
  'pack',
  'patch_' + architecture,
  'profiler',
  'reader',
  'runs',
  'scatter',
  'sections',
  'settings',
  'sketch',
  'sled_map',
  'slot',
  'stacks',
  'statistics',
  'system_names',
  'text',
  'timebase',
  'track',
  'units',
  'xray_options',
]
if architecture == 'x86_64'
  unit_tests += 'x86_64_flow'
endif

tool_support = declare_dependency(
  compile_args: meson.is_cross_build() ? ['-DLUGE_TESTS_EMULATED'] : [],
  link_with: [
    static_library('unit-support',
      'checked_allocator.c', 'random_recording.c', 'random_trace.c', 'results.c', 'script.c',
      'trace_writer.c',
      include_directories: tool_includes,
      dependencies: [shared_code, cmocka],
    ),
  ],
  dependencies: [tool_code, cmocka],
)
# Not link_whole: a test must take only the modules that it calls, not the agent's start-up.
unit_support = declare_dependency(dependencies: [tool_support, folder_libraries['agent']])

# Its wrappers replace the demangler's, which these tests never call.
failing_allocation = declare_dependency(
  sources: 'failing_allocation.c',
  link_args: [
    '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=strdup',
    '-Wl,--allow-multiple-definition',
  ],
)

unit_programs = {
  # These two lack the agent's library: TSan's runtime would take its dlsym, and call it too early.
  'read_property': executable('read_property_test', 'read_property_test.c',
    dependencies: tool_support,
  ),
  'queue': executable('queue_test', 'queue_test.c', '../../src/queue/queue.c',
    include_directories: source_includes,
    dependencies: [cmocka, dependency('threads')],
  ),
  'load': executable('load_test', 'load_test.c',
    c_args: '-DRELEASED_TRACES="@0@"'.format(meson.current_source_dir() / '../traces/1.0'),
    dependencies: [unit_support, failing_allocation],
  ),
  'read_memory': executable('read_memory_test', 'read_memory_test.c',
    dependencies: [unit_support, failing_allocation],
  ),
  # It reads its own DWARF, whatever the type of the build. A function with sleds is never Thumb.
  'sources': executable('sources_test', 'sources_test.c',
    c_args: architecture == 'arm' ? ['-g', '-marm'] : ['-g'],
    link_args: '-Wl,--build-id',
    dependencies: unit_support,
  ),
}
foreach name : unit_tests
  unit_programs += {name: executable(name + '_test', name + '_test.c', dependencies: unit_support)}
endforeach

foreach name, program : unit_programs
  test(name, program,
    suite: 'unit',
    protocol: 'tap',
    timeout: 1200,
    env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'},
  )
endforeach
