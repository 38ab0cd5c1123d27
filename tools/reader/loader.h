/* The state shared by the files that load a trace. */
#pragma once

#include "format/unpack.h"
#include "reader/chunks.h"
#include "reader/mapped.h"
#include "reader/tally.h"

struct luge_loaded_ring {
	struct luge_mapped_record record;
	struct luge_ring_state state;
	struct luge_slot *copy;
	bool is_read;
	/* In profile mode, once it is attached. The tail borrows `copy`. */
	struct luge_trace_tail tail;
	uint64_t tail_events;
};

struct luge_loader {
	struct luge_trace *trace;
	struct luge_chunks chunks;
	struct luge_unpacker *unpacker;
	struct luge_map threads_by_serial; /* to the index plus one */
	/* These four are in the order of the file. */
	LUGE_ARRAY(struct luge_loaded_ring) rings;
	LUGE_ARRAY(struct luge_mapped_record) slabs;
	LUGE_ARRAY(struct luge_mapped_record) journals;
	LUGE_ARRAY(struct luge_switch_record) switches;
	uint64_t max_paths; /* as the process had it */
	uint64_t names_bytes;
	struct luge_anchor first_anchor; /* ns is 0 until there is one */
	struct luge_anchor last_anchor;
	uint64_t last_ticks; /* of any switch, or slot that is still in a ring; 0 if none */
};

/*
 * Takes in one sound chunk, of any type. Returns 0, -EBADMSG if its content makes no sense, or
 * -EFBIG past LUGE_ALL_NAMES_MAX_BYTES.
 */
int luge_loader_parse(struct luge_loader *loader, uint64_t offset, const struct luge_chunk *chunk);

/* Once all chunks are in: numbers the functions of each module that have one symbol. */
void luge_loader_count_namesakes(struct luge_loader *loader);

/* Once the clock's rate is known: gives each function its holds. */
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
