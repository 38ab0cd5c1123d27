tool_sources += files(
  'histogram.c',
  'outline.c',
  'profile.c',
  'tree.c',
)
