agent_sources += files(architecture + '.S')
