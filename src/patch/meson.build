shared_sources += files('sled_@0@.c'.format(architecture))
agent_sources += files('guard.c', 'island.c', 'writer_@0@.c'.format(architecture))
scalar_sources += files('code_ranges.c', 'decode_@0@.c'.format(architecture))
