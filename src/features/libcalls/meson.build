uses = [
  'base', 'elf', 'os', 'format', 'options', 'patch', 'queue', 'trace', 'record', 'trampolines',
]
ports = {
  'aarch64': files('aarch64.S', 'aarch64_sites.c'),
  'x86_64': files('x86_64.S', 'x86_64_flow.c', 'x86_64_instruction.c', 'x86_64_sites.c'),
}
if architecture in ports
  sources = ports[architecture] + files(
    'imports.c', 'libcalls.c', 'locks.c', 'redirect.c', 'sites.c', 'stubs.c', 'wrapper.c',
  )
else
  sources = files('unported.c')
endif
