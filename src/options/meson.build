shared_sources += files('arguments.c', 'braces.c', 'demangle.c', 'filter_file.c', 'glob.c', 'name_filter.c', 'output_path.c', 'settings.c', 'triggers.c', 'units.c', 'xray_options.c')
