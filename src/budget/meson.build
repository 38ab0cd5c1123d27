agent_sources += files('budget.c', 'plan.c')
