tool_sources += files(
  'call_tree.c',
  'callers.c',
  'durations.c',
  'functions.c',
  'labels.c',
  'rows.c',
  'trigger.c',
  'view.c',
)
