#include "lib/reader/extent.h"

void luge_stretch_seek(const struct luge_recording *recording, const struct luge_stretch *stretch,
		       struct luge_runs *runs)
{
	uint64_t start_ns = luge_recording_start_of(recording, stretch->trace);

	if (stretch->is_dated) {
		luge_runs_seek_dated(runs, stretch->first_slot);
		return;
	}
	/* A checkpoint does not say when its calls began, which a minimum duration needs. */
	if (stretch->from_ns > start_ns && !stretch->trace->call_filter.min_ns)
		luge_runs_seek(runs, stretch->from_ns - start_ns);
	if (stretch->first_slot > runs->sequence) {
		luge_runs_start(runs, stretch->thread);
		luge_runs_seek_slot(runs, stretch->first_slot);
	}
}

struct luge_interval luge_stack_after_gap(struct luge_runs *runs, const struct luge_run *run,
					  const struct luge_tracefile_thread *thread,
					  struct luge_interval known)
{
	struct luge_runs ahead;
	struct luge_run last;

	if (known.high || run->checkpoint_count)
		return known;
	if (!luge_runs_open(&ahead, runs->home)) {
		luge_runs_start(&ahead, thread);
		luge_runs_seek_slot(&ahead, UINT64_MAX);
		if (luge_runs_next(&ahead, &last) > 0 && last.checkpoint_count &&
		    (uint32_t)last.slots->tag == luge_slot_word(LUGE_SLOT_STACK, LUGE_STACK_THREAD))
			known = luge_declared_bounds(last.slots);
	}
	runs->error = runs->error ? runs->error : ahead.error;
	luge_runs_close(&ahead);
	return known;
}

int luge_seeker_close(struct luge_seeker *seeker)
{
	if (!seeker->runs.home)
		return seeker->error;
	seeker->error = seeker->error ? seeker->error : seeker->runs.error;
	luge_runs_close(&seeker->runs);
	seeker->runs.home = NULL;
	return seeker->error;
}

struct luge_runs *luge_seeker_start(struct luge_seeker *seeker, const struct luge_stretch *stretch)
{
	if (seeker->runs.home != stretch->trace && !luge_seeker_close(seeker))
		seeker->error = luge_runs_open(&seeker->runs, stretch->trace);
	if (seeker->error)
		return NULL;
	luge_runs_start(&seeker->runs, stretch->thread);
	return &seeker->runs;
}

uint64_t luge_seeker_landing(struct luge_seeker *seeker, const struct luge_stretch *stretch)
{
	if (!luge_seeker_start(seeker, stretch))
		return 0;
	luge_stretch_seek(seeker->recording, stretch, &seeker->runs);
	return seeker->runs.sequence;
}

struct luge_extent luge_seeker_extent(struct luge_seeker *seeker,
				      const struct luge_stretch *stretch)
{
	const struct luge_tracefile_thread *thread = stretch->thread;
	uint64_t start_ns = luge_recording_start_of(seeker->recording, stretch->trace);
	uint64_t to_ns = seeker->selection->to_ns;
	struct luge_extent extent = {
		.first = (thread->pieces.count ? thread->pieces.items[0].thread : thread)
				 ->first_sequence,
		.end = LUGE_MIN(luge_thread_end_sequence(thread), stretch->end_slot),
	};

	if (stretch->from_ns)
		extent.first = luge_seeker_landing(seeker, stretch);
	if (to_ns != UINT64_MAX && luge_seeker_start(seeker, stretch)) {
		luge_runs_seek(&seeker->runs, to_ns - LUGE_MIN(to_ns, start_ns));
		extent.end = LUGE_MIN(extent.end, seeker->runs.sequence);
	}
	extent.first = LUGE_MAX(extent.first, stretch->first_slot);
	extent.end = LUGE_MAX(extent.end, extent.first);
	return extent;
}
