/* The process's own snapshots, which go where its ring does. Callers are inside a job. */
#pragma once

#include "base/text.h"
#include "record/scratch.h"

/* For each new trace. Both must last as long as it does. */
void luge_snapshot_init(const char *trace_name, const struct luge_chunk *process_chunk);

/* For a forked child, which may have inherited a snapshot in the making. */
void luge_snapshot_after_fork_child(void);

/* Freezes history now, for a later luge_snapshot_write_pending(). Fails while one is under way. */
bool luge_snapshot_request(const struct luge_snapshot_record *record, struct luge_span trigger);

/*
 * Returns once no earlier request is left unwritten: 0, or a negative errno value if this call
 * failed to write one, and has said so.
 */
int luge_snapshot_write_pending(struct luge_scratch *scratch);

/* Requests one for the program and writes it. Returns as above. */
int luge_snapshot_write_now(struct luge_scratch *scratch);
