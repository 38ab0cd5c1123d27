/*
 * One thread's records as slots. A log has no stack pointers, so they are made up from the depth,
 * and an exit belongs to the innermost open call of its function.
 */
#pragma once

#include "format/layout.h"
#include "format/pack.h"
#include "lib/import/log.h"

struct luge_xray_thread {
	struct luge_events_record next; /* of the chunk that `slots` will be */
	LUGE_ARRAY(struct luge_slot) slots;
	LUGE_ARRAY(uint32_t) open_calls; /* their functions, the outermost first */
	struct luge_map open_counts;     /* by function */
	uint64_t latest_ns;
	uint64_t shift_ns; /* how far its clock has been set back */
	bool has_stack;
};

/* The most slots that one record adds. */
#define LUGE_XRAY_RECORD_MAX_SLOTS (2 + LUGE_EVENT_MAX_BYTES / sizeof(uint64_t))

void luge_xray_thread_init(struct luge_xray_thread *thread, uint32_t serial, uint32_t tid);
void luge_xray_thread_release(struct luge_xray_thread *thread);

/*
 * An entry, an exit or an event. `function` is the trace's id. Returns whether the clock was set
 * back.
 */
bool luge_xray_thread_add(struct luge_xray_thread *thread, const struct luge_xray_record *record,
			  uint32_t function, uint64_t ns);
/* It must have no slots. */
void luge_xray_thread_add_gap(struct luge_xray_thread *thread);

/* Appends its slots as a chunk, and frees them. */
void luge_xray_thread_put(struct luge_xray_thread *thread, struct luge_packer *packer,
			  struct luge_bytes *out);
