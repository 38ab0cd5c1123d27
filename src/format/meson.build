shared_sources += files(
  'calls.c',
  'chunk.c',
  'fold.c',
  'journal.c',
  'pack.c',
  'publishing.c',
  'skim.c',
  'stacks.c',
  'stop.c',
  'sums.c',
  'unpack.c',
)
