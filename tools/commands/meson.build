tool_sources += files(
  'agent_path.c',
  'diff.c',
  'export.c',
  'info.c',
  'list.c',
  'record.c',
  'replay.c',
  'report.c',
  'slowest.c',
  'snapshot.c',
)
