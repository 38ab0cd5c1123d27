/* A mode: where a thread records, and what becomes of its full buffers. */
#pragma once

#include "record/stream.h"

/* These need the drain lock. They return 0 or, once the recording has stopped, -ECANCELED. */
struct luge_mode_ops {
	/* Gives the stream its place in this process's trace; or returns -ENOSPC with the reason.
	 */
	int (*open)(struct luge_stream *stream, struct luge_failure *refusal);
	/* Hands it to a new thread. */
	int (*begin)(struct luge_stream *stream, const struct luge_thread_record *thread);
	/* In a forked child, cuts it off from the parent's trace. It needs no lock. */
	void (*after_fork_child)(struct luge_stream *stream);
	/* Frees the oldest published slots, at most a buffer. */
	int (*consume)(struct luge_stream *stream, struct luge_scratch *scratch);
	/* Brings the open frames, and the trace, up to date with all that is published. */
	int (*flush)(struct luge_stream *stream, struct luge_scratch *scratch);
	/* The same, before the ring goes to another thread. */
	int (*retire)(struct luge_stream *stream, struct luge_scratch *scratch);
	/* Optional: puts the slots that the next buffer begins with in the scratch's checkpoint. */
	int (*preface)(struct luge_stream *stream, struct luge_scratch *scratch, size_t *count);
	/* How many rings of threads that are gone keep their slots, before one is used again. */
	unsigned spare_rings;
	/* Whether threads can go on recording in a file that cannot grow. */
	bool has_bounded_file;
	/* Whether a ring is all the history there is, so that a small one is a loss. */
	bool keeps_only_rings;
};

extern const struct luge_mode_ops luge_trace_mode;
extern const struct luge_mode_ops luge_ring_mode;
extern const struct luge_mode_ops luge_profile_mode;
extern const struct luge_mode_ops luge_count_mode;

/* The one that LUGE_MODE asks for. */
const struct luge_mode_ops *luge_mode_chosen(void);

/* A `settle` for the writers that keep nothing in the ring: consumes all that is published. */
int luge_mode_consume_all(struct luge_stream *stream, struct luge_scratch *scratch);
