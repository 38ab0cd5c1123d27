scalar_sources += files('events.c')
agent_sources += files('cost.c', 'table.c', architecture + '.S')
