/* The state shared by the files that load a trace. */
#pragma once

#include "format/change_log.h"
#include "format/unpack.h"
#include "lib/live/mapped.h"
#include "lib/trace/chunks.h"
#include "lib/trace/tally.h"

struct luge_loaded_ring {
	struct luge_mapped_record record;
	struct luge_ring_state state;
	struct luge_slot *copy;
	bool is_read;
	/* In profile mode, once it is attached. The tail borrows `copy`. */
	struct luge_trace_tail tail;
	uint64_t tail_events;
};

/* The latest slot with a time in one ring. */
struct luge_last_slot {
	struct luge_slot slot;
	struct luge_anchor anchor;
};

struct luge_loader {
	struct luge_trace *trace;
	struct luge_chunks chunks;
	struct luge_unpacker *unpacker;
	struct luge_map threads_by_serial; /* to the index plus one */
	/* The arrays are in the order of the file. */
	LUGE_ARRAY(struct luge_loaded_ring) rings;
	LUGE_ARRAY(struct luge_mapped_record) extents;
	LUGE_ARRAY(struct luge_mapped_record) slabs;
	LUGE_ARRAY(struct luge_mapped_record) journals;
	LUGE_ARRAY(struct luge_mapped_record) change_logs;
	/* All that a profile's journal counts, but for the first ones that the summary has. */
	LUGE_ARRAY(struct luge_patch_change) changes;
	struct luge_change_summary change_summary; /* without its holds */
	LUGE_ARRAY(struct luge_hold_range) hold_ranges;
	size_t summary_hold_count; /* the first of the trace's holds stand for the summary */
	uint64_t max_paths;        /* as the process had it */
	uint64_t names_bytes;
	luge_anchors anchors; /* in the order of the file, and then of time */
	LUGE_ARRAY(struct luge_last_slot) last_slots;
	uint64_t last_change_ticks;
};

/*
 * Takes in one sound chunk, of any type. Returns 0, -EBADMSG if its content makes no sense, or
 * -EFBIG past LUGE_ALL_NAMES_MAX_BYTES.
 */
int luge_loader_parse(struct luge_loader *loader, uint64_t offset, const struct luge_chunk *chunk);

/* Once all chunks are in: numbers the functions of each module that have one symbol. */
void luge_loader_count_namesakes(struct luge_loader *loader);

/* Once all anchors are in, and the rings attached: from then on, the trace's ticks are even. */
void luge_loader_calibrate(struct luge_loader *loader);
/* The time of the latest switch, or slot that is still in a ring. */
uint64_t luge_loader_last_ns(const struct luge_loader *loader);

/* After the rings are read, and before the journals: takes the switches from a log, if there is
 * one. */
void luge_loader_read_change_log(struct luge_loader *loader);
/* Once the trace is calibrated: makes its off periods and its holds of the switch records. */
void luge_loader_sort_changes(struct luge_loader *loader);
/* Once its length is known too: adds up the off periods, and gives each function its holds. */
void luge_loader_sum_off_periods(struct luge_loader *loader);
void luge_loader_sum_holds(struct luge_loader *loader);

#define LUGE_ALL_NAMES_MAX_BYTES LUGE_GIB

/* How many of the thread's events precede its next slot. */
static inline uint64_t luge_events_so_far(const struct luge_trace_thread *thread)
{
	return thread->overwritten_events + thread->lost_events + thread->event_count;
}

struct luge_trace_thread *luge_loader_thread(struct luge_loader *loader,
					     const struct luge_thread_record *record);
/* Accounts for the events between what the thread has so far and its next slots. */
void luge_loader_skip_to(struct luge_loader *loader, struct luge_trace_thread *thread,
			 uint64_t sequence, uint64_t events_before);
void luge_loader_note_anchor(struct luge_loader *loader, struct luge_anchor anchor);

/* Reads the state of each ring, and copies the slots if they can still change. */
void luge_loader_read_rings(struct luge_loader *loader);
/* Once all chunks are in: gives each thread the slots of its ring that no chunk has. */
void luge_loader_attach_rings(struct luge_loader *loader);

/* Returns false, with a warning, if the mapped part cannot be read. */
bool luge_loader_view(struct luge_loader *loader, const struct luge_mapped_record *record,
		      struct luge_view *view);
/* Each fills the trace's sums. Profiles need the rings attached, and the clock's rate. */
void luge_loader_read_counters(struct luge_loader *loader);
void luge_loader_read_profiles(struct luge_loader *loader);

/* Reads slots of a tail, from its `first` on. Returns how many: at most a buffer, 0 at the end. */
size_t luge_tail_read(int fd, const struct luge_trace_tail *tail, uint64_t first,
		      struct luge_slot *slots);
