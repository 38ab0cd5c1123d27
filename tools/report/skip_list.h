/* Writes a filter that skips functions, for LUGE_FILTER_FILE and clang's -fxray-attr-list alike. */
#pragma once

#include <stdio.h>

#include "reader/recording.h"

/* The title and each remark become comments. */
void luge_skip_list_begin(FILE *out, const char *title);

/* clang knows no modules, so the line skips every function that has this symbol. */
void luge_skip_list_add(FILE *out, const struct luge_named_function *function, const char *remark);
