agent_sources += files('budget.c', 'cost.c', 'meter.c', 'plan.c')
