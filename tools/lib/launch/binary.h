/* A program or library on disk, and its instrumented functions. */
#pragma once

#include "patch/functions.h"

#define LUGE_SLED_ADVICE                                                                               \
	"compile and link it with the flags that luge cflags clang, gcc or rustc prints; clang's are " \
	"-fxray-instrument -fxray-instruction-threshold=1 (by default it skips functions of under "    \
	"200 instructions)"

struct luge_binary {
	struct luge_elf_file file;
	struct luge_functions functions;
};

/* Returns 0, or a negative errno value with a problem; -ENOEXEC if it is not ELF at all. */
int luge_binary_open(struct luge_binary *binary, const char *path, struct luge_problem *problem);
void luge_binary_close(struct luge_binary *binary);

/* The file that execvp() would run for this name, as a string to free; or NULL with errno set. */
char *luge_find_program(const char *name);
