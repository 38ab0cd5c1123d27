agent_sources += files('budget.c', 'policy.c', 'usage.c')
