tool_sources += files(
  'agent_path.c',
  'ctl.c',
  'diff.c',
  'export.c',
  'info.c',
  'list.c',
  'record.c',
  'replay.c',
  'report.c',
  'slowest.c',
  'snapshot.c',
  'top.c',
)
