tool_sources += files(
  'call_tree.c',
  'callers.c',
  'coverage.c',
  'durations.c',
  'functions.c',
  'hottest.c',
  'native_stacks.c',
  'outline.c',
  'rows.c',
  'skip_list.c',
  'trigger.c',
  'view.c',
)
