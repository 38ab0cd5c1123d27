agent_sources += files('receipts.c', 'registry.c')
