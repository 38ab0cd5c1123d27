/* Reads a file that a setting names. */
#pragma once

#include "base/bytes.h"

/* Appends all of it. Returns 0 or a negative errno value, which is -EFBIG past 64 MiB. */
int luge_whole_file_read(const char *path, struct luge_bytes *content);

/*
 * From now on these are read in place of the files, which the process may be unable to see. Each is
 * a terminated path, a varint and so many bytes. They must last.
 */
void luge_whole_files_provide(struct luge_input files);
