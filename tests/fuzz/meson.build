# tools/scripts/fuzz.sh builds these, with coverage and sanitizers in all the code that they link.
foreach name : ['elf', 'filter', 'options', 'trace', 'xray']
  executable(name + '_fuzzer', name + '_fuzzer.c',
    dependencies: tool_code,
    link_args: '-fsanitize=fuzzer',
  )
endforeach
