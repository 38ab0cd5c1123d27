tool_sources += files('child.c', 'outcome.c', 'record.c', 'summary.c')
