tool_sources += files(
  'caveats.c',
  'describe.c',
  'flags.c',
  'reading.c',
  'replay_hint.c',
  'target.c',
)
