tool_sources += files(
  'flags.c',
  'reading.c',
  'replay_hint.c',
  'target.c',
)
