shared_sources += files(
  'demangle.c',
  'filter.c',
  'filter_file.c',
  'glob.c',
  'output_path.c',
  'settings.c',
  'triggers.c',
  'units.c',
)
