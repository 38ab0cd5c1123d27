tool_sources += files(
  'agent.c',
  'binary.c',
  'child.c',
  'folder.c',
  'outcome.c',
  'settings_flags.c',
  'summary.c',
)
