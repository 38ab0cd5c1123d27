uses = [
  'base', 'elf', 'os', 'format', 'calls', 'options', 'clock', 'patch', 'queue', 'sinks', 'trace',
]
sources = files(
  'build_hash.c', 'config.c', 'destination.c', 'door.c', 'facts.c', 'helper.c', 'ids.c', 'pool.c',
  'process.c', 'recorder.c', 'ring.c', 'stream.c', 'thread_state.c', 'workspace.c',
)
scalar_sources = files(
  'gaps.c', 'process_scalar.c', 'registry_lock.c', 'section.c', 'stamps.c', 'thread_state_scalar.c',
  'workspace_scalar.c',
)
