#include "lib/util/progress.h"

#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "lib/util/now.h"

enum {
	FIRST_DRAW_NS = 500000000,
	REDRAW_NS = 100000000,
	BAR_COLUMNS = 30,
};

/* Whether it would mix with output, here or in a pager. stdio makes its buffer at first use. */
static bool would_garble_output(void)
{
	struct stat status;

	return __fbufsize(stdout) &&
	       (fstat(STDOUT_FILENO, &status) < 0 || !S_ISREG(status.st_mode));
}

void luge_progress_begin(struct luge_progress *progress, uint64_t total)
{
	const char *term = getenv("TERM");
	/*
	 * Draw only from the foreground job of a terminal. A file has no process group, and so
	 * fails this test.
	 */
	bool wanted =
		total && tcgetpgrp(STDERR_FILENO) == getpgrp() && !(term && !strcmp(term, "dumb"));

	*progress = (struct luge_progress){
		.total = total,
		.next_draw_ns = wanted ? luge_now_ns(CLOCK_MONOTONIC) + FIRST_DRAW_NS : UINT64_MAX,
	};
}

void luge_progress_set(struct luge_progress *progress, uint64_t done)
{
	char bar[BAR_COLUMNS + 1] = "";
	double share;

	if (progress->next_draw_ns == UINT64_MAX ||
	    luge_now_ns(CLOCK_MONOTONIC) < progress->next_draw_ns)
		return;
	if (would_garble_output()) {
		luge_progress_end(progress);
		return;
	}
	share = (double)LUGE_MIN(done, progress->total) / (double)progress->total;
	memset(bar, '#', (size_t)(share * BAR_COLUMNS));
	fprintf(stderr, "Reading [%-*s] %3.0f%%\r", BAR_COLUMNS, bar, share * 100);
	fflush(stderr);
	progress->is_drawn = true;
	progress->next_draw_ns = luge_now_ns(CLOCK_MONOTONIC) + REDRAW_NS;
}

void luge_progress_end(struct luge_progress *progress)
{
	if (progress->is_drawn) {
		fputs("\033[K", stderr);
		fflush(stderr);
	}
	progress->is_drawn = false;
	progress->next_draw_ns = UINT64_MAX;
}
