/* Sums count files, or profiles, into one file that needs none of them. */
#pragma once

#include <stdio.h>

#include "lib/recording/recording.h"

struct luge_merge_totals {
	uint64_t calls;
	uint64_t processes;
};

/* All the traces are of count mode, or all of profile mode. Exits past a limit of the format. */
struct luge_merge_totals luge_merge_write(const struct luge_recording *recording, FILE *out);
