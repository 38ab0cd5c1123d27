/*
 * The process's trace: a header, and chunks that are appended one at a time. Any failure to append
 * stops the recording for good, so what the file holds has no hole. Callers block signals.
 */
#pragma once

#include "format/layout.h"
#include "platform/sink.h"

/* Writes the header. Returns 0, or a negative errno value with the sink discarded. */
int luge_trace_open(struct luge_sink *sink, uint64_t max_bytes);

/* Makes a zeroed header a valid one. */
void luge_trace_sign_header(struct luge_header *page, uint64_t committed_bytes);

/* The mapped header, once the gate has been open. */
struct luge_header *luge_trace_header(void);
/* NULL unless this process has a trace of its own. */
struct luge_control *luge_trace_control(void);

/* These return 0, or -ECANCELED once the recording has stopped. */

/* The chunk is sealed. */
int luge_trace_append(const struct luge_chunk *chunk);
/* Adds and maps a ring: in place of the pages at *pages, or anywhere if that is NULL. */
int luge_trace_add_ring(size_t ring_bytes, void **pages);

/* The size of a ring's mapping. The state is at its start, and the slots are at its end. */
size_t luge_trace_ring_mapping_bytes(size_t ring_bytes);

/* Opens the trace again now if the program has closed it. A failure shows at the next append. */
void luge_trace_retain(void);

/* Closes the gate, and says why in the trace and, once, on standard error. */
void luge_trace_stop(enum luge_stop_cause cause, int error);

/* Counts an event that came after the stop. It touches no vector register. */
void luge_trace_count_lost(void);

void luge_trace_mark_exit(int status, uint64_t now_ns);

/*
 * For a forked child, which holds its parent's trace until it opens its own. Returns whether the
 * parent was still recording.
 */
bool luge_trace_disown(void);
/* For a child that got no trace: tells the readers of its parent's. */
void luge_trace_count_untraced_child(void);
