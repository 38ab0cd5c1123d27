/*
 * One thread's part of a cut: a checkpoint of the calls that are open before the window, and then
 * its slots up to the first event after the window. A reader that applies the window to those finds
 * what it would in the source.
 */
#pragma once

#include "base/bytes.h"
#include "format/pack.h"
#include "lib/trace/tracefile.h"

/* What the threads of one process share. */
struct luge_thread_cutter {
	const struct luge_tracefile *clock; /* the file whose rate and start the cut gets */
	struct luge_tracefile_cut cut;
	bool has_several_threads; /* in the source, and so a coroutine may move */
	struct luge_packer *packer;
	struct luge_bytes *out;

	/* What the threads so far have had. */
	size_t thread_count;
	bool has_coroutines;
	bool lacks_events;
};

/* Appends the thread's events chunks, unless it has nothing in the window. Any failure exits. */
void luge_cut_thread(struct luge_thread_cutter *cutter, const struct luge_tracefile *trace,
		     const struct luge_tracefile_thread *thread);
