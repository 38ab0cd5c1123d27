/* A mode: what a thread records into, and what becomes of that. writers/ has one for each. */
#pragma once

#include "format/layout.h"
#include "patch/island.h"
#include "patch/sled.h"
#include "trace/trace.h"

/* Sets of sled kinds, with a bit for each enum luge_sled_kind. */
enum {
	LUGE_ENTRY_SLEDS = 1 << LUGE_SLED_ENTRY | 1 << LUGE_SLED_ENTRY_WITH_ARGUMENT,
	LUGE_EXIT_SLEDS = 1 << LUGE_SLED_EXIT | 1 << LUGE_SLED_TAIL,
	LUGE_USER_EVENT_SLEDS = 1 << LUGE_SLED_CUSTOM_EVENT | 1 << LUGE_SLED_TYPED_EVENT,
};

struct luge_stream;

/* Unless noted, those that return int give 0 or, once the recording has stopped, -ECANCELED. */
struct luge_mode_ops {
	unsigned sled_kinds;                     /* those that are patched */
	enum luge_trampoline_id call_trampoline; /* for plain entries and exits */
	size_t state_bytes;                      /* of a stream's mode_state */
	unsigned least_buffers;                  /* in a ring; 0 if threads have no rings */
	/* How many rings of threads that are gone keep their slots, before one is used again. */
	unsigned spare_rings;
	/* Whether buffers are consumed as they fill, which the helper can do, or are kept. */
	bool drains;
	/* Whether threads can go on recording in a file that cannot grow. */
	bool has_bounded_file;
	/* Whether a ring is all the history there is, so that a small one is a loss. */
	bool keeps_only_rings;

	/* For the process, on the agent stack. All but the first are optional. */

	/* Lets the trampolines record. `fork_count` is larger in every child and later recording.
	 */
	void (*open_hot_state)(uint32_t fork_count);
	/* Before the first event of a trace. The name lasts as long as the trace. */
	void (*begin_trace)(const char *name);
	/* In a forked child, abandons a snapshot that the parent had begun. */
	void (*leave_trace)(void);
	/* Writes a snapshot now. Returns 0 or a negative errno value. */
	int (*snapshot)(void);
	/* Writes the snapshot that has been requested, if any. Returns likewise. */
	int (*write_pending)(void);

	/* For a stream, on the agent stack and under its drain lock. */

	/* Gives it its place in this process's trace; or returns -ENOSPC with the reason. */
	int (*open)(struct luge_stream *stream, struct luge_failure *refusal);
	/* Hands it to a new thread. */
	int (*begin)(struct luge_stream *stream, const struct luge_thread_record *thread);
	/* Brings the open frames, and the trace, up to date with all that is published. */
	int (*flush)(struct luge_stream *stream);
	/* The same, before the stream goes to another thread. */
	int (*retire)(struct luge_stream *stream);

	/* The same, for a stream that has a ring. */

	/* Frees the oldest published slots, at most a buffer. */
	int (*consume)(struct luge_stream *stream);
	/* Brings the stream's `calls` past these slots. Returns 0 or -ENOMEM. */
	int (*feed)(struct luge_stream *stream, const struct luge_slot *slots, size_t count);
	/* Brings them past a patch change, at which open calls may return unseen. */
	void (*pass_change)(struct luge_stream *stream, const struct luge_patch_change *change);
	/* Optional: puts the slots that the next buffer begins with in the scratch's checkpoint. */
	int (*preface)(struct luge_stream *stream, size_t *count);

	/* For a stream, with no lock. */

	/* If it has no ring: points its owner's cursor at a place to record this function. */
	void (*make_room)(struct luge_stream *stream, uint32_t function);
	/* Optional: its owner is running the process's exit handler. */
	void (*finish)(struct luge_stream *stream);
	/* In a forked child, cuts it off from the parent's trace. */
	void (*after_fork_child)(struct luge_stream *stream);
};
