/* Writes a filter file, for LUGE_FILTER_FILE and clang's -fxray-attr-list alike. */
#pragma once

#include <stdio.h>

#include "lib/recording/recording.h"

/*
 * `path` can be "-", and `recording`, whose files it must not replace, NULL. Commit it with
 * luge_output_commit_all().
 */
FILE *luge_filter_output_open(const char *path, const struct luge_recording *recording,
			      const char *title, enum luge_verdict verdict);
/* Begins a function's line, after a comment of its name and any remark. */
void luge_filter_output_begin(FILE *out, const char *name, const char *remark);
/* Writes a text as a glob that matches only that. */
void luge_filter_output_literal(FILE *out, const char *text);

/* These two are for a filter that skips functions of a recording. */
void luge_filter_output_skip(FILE *out, const struct luge_named_function *function,
			     const char *remark);
/* Commits it, and says how to use it. `which` follows "N functions". */
void luge_filter_output_close_skips(size_t count, const char *which);
