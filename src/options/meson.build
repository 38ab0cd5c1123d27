shared_sources += files(
  'arguments.c',
  'braces.c',
  'demangle.c',
  'filter.c',
  'filter_file.c',
  'glob.c',
  'output_path.c',
  'settings.c',
  'triggers.c',
  'units.c',
  'xray_options.c',
)
