/*
 * The process's trace: a header, and chunks that are appended one at a time. A failure to append
 * what is essential stops the recording for good, so the file has no hole. Callers block signals.
 */
#pragma once

#include "format/layout.h"
#include "os/address_space.h"
#include "sinks/sink.h"

struct luge_failure {
	enum luge_stop_cause cause; /* LUGE_STOP_NONE if the recording had stopped already */
	int error;                  /* a negative errno value, or 0 */
};

/* A chunk's mapped part, from its state on. */
struct luge_mapped {
	void *pages;
	struct luge_mapped_record record;
};

static inline size_t luge_mapped_bytes(const struct luge_mapped *mapped)
{
	return LUGE_STATE_BYTES + (size_t)mapped->record.content_bytes;
}

static inline void *luge_mapped_content(const struct luge_mapped *mapped)
{
	return (char *)mapped->pages + LUGE_STATE_BYTES;
}

/*
 * Takes over a sink that has a header and a process chunk. `shares` is for the file that
 * luge_sharing_join() has opened. Returns 0, or a negative errno value with the sink discarded.
 */
int luge_trace_open(struct luge_sink *sink, uint64_t max_bytes, bool shares);

/* Makes a zeroed header a valid one. */
void luge_trace_sign_header(struct luge_header *page, uint64_t committed_bytes);

/* The mapped header. It is NULL until the phase has been LUGE_PHASE_OPEN. */
struct luge_header *luge_trace_header(void);
/* NULL unless this process has a trace of its own. */
struct luge_control *luge_trace_control(void);

/* These return 0, or -ECANCELED once the recording has stopped. */

/* The chunk must be sealed. It is left out if a shared file already has it. */
int luge_trace_append(const struct luge_chunk *chunk);
/*
 * Adds a chunk with a zeroed mapped part, and maps that: in place of `mapped->pages`, or anywhere
 * if that is NULL. In a shared file it may instead lease an unused counters chunk, which can be
 * larger.
 */
int luge_trace_add_mapped(enum luge_chunk_type type, size_t content_bytes,
			  struct luge_mapped *mapped);
/*
 * Sets the first id that all who share the file give to the module. It also returns -ECANCELED if
 * the file is not shared, and -ENOSPC if it has no ids left.
 */
int luge_trace_claim(struct luge_claim_record *claim);

/*
 * For a mapped part that the recording can go on without. It adds a chunk with the content size
 * that `mapped->record` has, or maps that place again if the record has an offset. Returns false,
 * with the reason, if a limit is in the way. `mapped->pages` may be set even then.
 */
bool luge_trace_try_mapped(enum luge_chunk_type type, enum luge_priority priority,
			   struct luge_mapped *mapped, struct luge_failure *refusal);
/* Unmaps it if it is mapped, and zeroes the structure. The chunk stays in the file. */
void luge_trace_unmap(struct luge_mapped *mapped);

/* Counts a thread that has no ring, or a ring that cannot grow, and warns of the first of each. */
void luge_trace_note_shortage(enum luge_priority priority, struct luge_failure refusal);
/* Gives a snapshot's header the shortages, and the lost and forgotten events so far. */
void luge_trace_copy_losses(struct luge_header *copy);

/* Opens the trace again now if the program has closed it. A failure shows at the next append. */
void luge_trace_retain(void);

/* Sets LUGE_PHASE_STOPPED, and gives the cause in the trace and, once, on standard error. */
void luge_trace_stop(enum luge_stop_cause cause, int error);

/* Counts an event that found no ring. It touches no vector register. */
void luge_trace_count_lost(void);
/* For trace.c: the header that counts those, or NULL while the process has no trace of its own. */
void luge_trace_count_lost_in(struct luge_header *header);

/* Indexes the latest chunks too, at the exit. More may still be appended. */
void luge_trace_finish_index(void);
void luge_trace_mark_ending(enum luge_ending ending, int status, uint64_t now_ns);
/* Sets LUGE_PHASE_STOPPED with nothing lost, and closes the sink. Its mappings stay. */
void luge_trace_close(void);

/* Drops the parent's trace in a forked child. Returns whether the parent was still recording. */
bool luge_trace_after_fork_child(void);
/* For a child that got no trace: counts it in the header of its parent's trace. */
void luge_trace_count_untraced_child(void);
