tool_sources += files(
  'admission.c',
  'collect.c',
  'collector.c',
  'listener.c',
  'live_copy.c',
  'save.c',
)
