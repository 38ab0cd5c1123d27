/* Reads a file that a setting names. */
#pragma once

#include "base/bytes.h"

/* Appends all of it. Returns 0 or a negative errno value, which is -EFBIG past 64 MiB. */
int luge_whole_file_read(const char *path, struct luge_bytes *content);
