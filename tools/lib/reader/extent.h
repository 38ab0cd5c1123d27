/* Which of a thread's slots a stretch comes to, once its window has been looked up. */
#pragma once

#include "calls/stacks.h"
#include "lib/reader/query.h"
#include "lib/trace/runs.h"

/* Right after the start of the runs, goes to where the stretch begins. */
void luge_stretch_seek(const struct luge_recording *recording, const struct luge_stretch *stretch,
		       struct luge_runs *runs);

/*
 * For a run that follows a gap: the bounds of its thread's own stack. If they are not `known`, and
 * no checkpoint restates them, this takes them from the thread's last checkpoint.
 */
struct luge_interval luge_stack_after_gap(struct luge_runs *runs, const struct luge_run *run,
					  const struct luge_tracefile_thread *thread,
					  struct luge_interval known);

/* Sequence numbers. Reading may begin a little earlier, and go on a little further. */
struct luge_extent {
	uint64_t first;
	uint64_t end;
};

/* Keeps one trace open at a time. Set the first two members, and zero the rest. */
struct luge_seeker {
	const struct luge_recording *recording;
	const struct luge_selection *selection;
	struct luge_runs runs;
	int error; /* -ENOMEM once memory has run out, after which nothing is looked up */
};

/* Returns the runs, started on the stretch's thread; or NULL after an error. */
struct luge_runs *luge_seeker_start(struct luge_seeker *seeker, const struct luge_stretch *stretch);
/* The slot at which a reader would begin the stretch. */
uint64_t luge_seeker_landing(struct luge_seeker *seeker, const struct luge_stretch *stretch);
struct luge_extent luge_seeker_extent(struct luge_seeker *seeker,
				      const struct luge_stretch *stretch);
/* Returns the error, or 0. */
int luge_seeker_close(struct luge_seeker *seeker);
