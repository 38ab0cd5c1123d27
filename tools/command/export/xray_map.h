/* llvm-xray takes names only from one ELF file's symbols, so this makes up such a file. */
#pragma once

#include <stdio.h>

/* Function id N is called names[N - 1]. The names may be any text. */
void luge_xray_map_write(FILE *out, const char *const *names, size_t count);
