uses = ['base', 'os', 'format', 'names']
sources = files(
  'arguments.c', 'braces.c', 'filter_file.c', 'glob.c', 'libcall_choice.c', 'name_filter.c',
  'output_path.c', 'pattern.c', 'resolved.c', 'settings.c', 'triggers.c', 'units.c',
  'whole_file.c', 'xray_options.c',
)
