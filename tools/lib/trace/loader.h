/*
 * The state shared by the files that load a trace. A step that returns no error notes a lack of
 * memory in the trace and goes on as well as it can; the load then fails at its end.
 */
#pragma once

#include "format/anchors.h"
#include "format/change_log.h"
#include "format/unpack.h"
#include "lib/trace/chunks.h"
#include "lib/trace/profile_merge.h"

struct luge_loaded_ring {
	struct luge_mapped_record record;
	struct luge_ring_state state;
	struct luge_slot *copy;
	bool is_read;
	/* In profile mode, once it is attached. The tail borrows `copy`. */
	struct luge_tracefile_tail tail;
	uint64_t tail_events;
};

/* The latest slot with a time in one ring. */
struct luge_last_slot {
	struct luge_slot slot;
	struct luge_anchor anchor;
};

struct luge_loader {
	struct luge_tracefile *trace;
	struct luge_chunks chunks;
	struct luge_unpacker *unpacker;
	struct luge_map threads_by_serial; /* to the index plus one */
	/* The arrays are in the order of the file. */
	LUGE_ARRAY(struct luge_loaded_ring) rings;
	LUGE_ARRAY(struct luge_mapped_record) extents;
	LUGE_ARRAY(struct luge_mapped_record) slabs;
	LUGE_ARRAY(struct luge_mapped_record) journals;
	LUGE_ARRAY(struct luge_mapped_record) change_logs;
	/*
	 * The patch changes that a profile's journal counts, less the first ones, which
	 * `change_summary` has.
	 */
	LUGE_ARRAY(struct luge_patch_change) changes;
	/* Its per-function part is in `disabled_ranges`. */
	struct luge_change_summary change_summary;
	LUGE_ARRAY(struct luge_disabled_range) disabled_ranges;
	/* This many of the trace's `function_changes` stand for the summary. */
	size_t summary_change_count;
	uint64_t max_paths; /* as the process had it */
	uint64_t names_bytes;
	luge_anchors anchors; /* in the order of the file, and then of time */
	struct luge_anchor_sieve sieve;
	LUGE_ARRAY(struct luge_last_slot) last_slots;
	uint64_t last_change_ticks;
};

#define LUGE_ALL_NAMES_MAX_BYTES LUGE_GIB

/* How many of the thread's events precede its next slot. */
static inline uint64_t luge_events_so_far(const struct luge_tracefile_thread *thread)
{
	return thread->overwritten_events + thread->lost_events + thread->event_count;
}

/*
 * Unpacks a block of names into memory that the caller frees, even on failure. Returns 0, -EBADMSG,
 * -ENOMEM, or -EFBIG past LUGE_ALL_NAMES_MAX_BYTES.
 */
int luge_loader_unpack_names(struct luge_loader *loader, struct luge_input *input, char **text,
			     size_t *bytes);

/* Returns NULL when out of memory. */
struct luge_tracefile_thread *luge_loader_thread(struct luge_loader *loader,
						 const struct luge_thread_record *record);
/* Accounts for the events between what the thread has so far and its next slots. */
void luge_loader_skip_to(struct luge_loader *loader, struct luge_tracefile_thread *thread,
			 uint64_t sequence, uint64_t events_before);
/*
 * Adds the next chunks of a thread: those of a section, or one if `list_offset` is 0. Returns 0,
 * -EBADMSG if they do not follow on from the others, or -ENOMEM.
 */
int luge_loader_add_group(struct luge_loader *loader, const struct luge_index_group *group,
			  uint64_t list_offset);

void luge_loader_add_anchor(struct luge_loader *loader, struct luge_anchor anchor);
/*
 * For the anchors of events and clock jumps, so that a scan keeps the same ones as an index. Those
 * of format 1 are all kept, so that its times read as they did in that release.
 */
void luge_loader_sift_anchor(struct luge_loader *loader, struct luge_anchor anchor);
