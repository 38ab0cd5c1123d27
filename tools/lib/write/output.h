/* The files of an export. Either all of them appear, whole, or the folder stays as it was. */
#pragma once

#include <stdio.h>

#include "lib/recording/recording.h"

/*
 * Opens a stream to the path, or to standard output if that is NULL. A name ending in .gz
 * compresses. It refuses to replace a trace. Any failure, now or in a later write, exits with a
 * message; a closed pipe, as after `| head`, ends the command quietly.
 */
FILE *luge_output_open(const char *path, const struct luge_recording *inputs);

/* The same, compressed under any name. */
FILE *luge_output_open_gzip(const char *path, const struct luge_recording *inputs);

/* The same for a trace, which is private to its owner and never compressed. */
FILE *luge_output_open_trace(const char *path, const struct luge_recording *inputs);

/* Closes every stream, and only then gives the files their names. */
void luge_output_commit_all(void);

/* Whether it is a device, a pipe or the like, which is written in place. */
bool luge_output_is_special(const char *path);
