/* The process's own snapshots, which go where its ring does. Callers are on the agent stack. */
#pragma once

#include "base/text.h"
#include "format/layout.h"

/* For each new trace. The name must last as long as it does. */
void luge_snapshot_init(const char *trace_name);

/* For a forked child, which may have inherited a snapshot in the making. */
void luge_snapshot_after_fork_child(void);

/*
 * Freezes history now, for a later luge_snapshot_write_pending(). The label says what asked for it,
 * and follows the record in the file. Fails while another snapshot is under way.
 */
bool luge_snapshot_request(const struct luge_snapshot_record *record, struct luge_span label);

/*
 * Returns once no earlier request is left unwritten: 0, or a negative errno value if this call
 * failed to write one, and has said so.
 */
int luge_snapshot_write_pending(void);

/* Requests one for the program and writes it. Returns as above. */
int luge_snapshot_write_now(void);
