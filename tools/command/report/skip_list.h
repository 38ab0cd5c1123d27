/* Writes a filter that skips functions, for LUGE_FILTER_FILE and clang's -fxray-attr-list alike. */
#pragma once

#include <stdio.h>

#include "lib/recording/recording.h"

/* The path "-" is standard output. The title and each remark, if any, become comments. */
FILE *luge_skip_list_open(const char *path, const struct luge_recording *recording,
			  const char *title);

/* clang knows no modules, so the line skips every function that has this symbol. */
void luge_skip_list_add(FILE *out, const struct luge_named_function *function, const char *remark);

/* Makes the file appear, and says how to use it. `which` follows "skips 3 functions". */
void luge_skip_list_close(size_t count, const char *which);
