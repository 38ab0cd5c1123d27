/* A bar on standard error for work that turns out to be long. Only a terminal ever sees it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct luge_progress {
	uint64_t total;
	uint64_t next_draw_ns; /* UINT64_MAX if it is never drawn */
	bool is_drawn;
};

void luge_progress_begin(struct luge_progress *progress, uint64_t total);
void luge_progress_set(struct luge_progress *progress, uint64_t done);
/* Erases it. */
void luge_progress_end(struct luge_progress *progress);
