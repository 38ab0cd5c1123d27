/* The process's own snapshots, which go where its ring does. Callers are on the agent stack. */
#pragma once

#include "base/text.h"
#include "format/layout.h"

/* Who wants to know what became of a snapshot. */
struct luge_snapshot_receipt {
	/*
	 * Runs on the thread that wrote it, and for one snapshot at a time. `path` is its file, or
	 * NULL if it failed or went to a collector.
	 */
	void (*deliver)(const struct luge_snapshot_record *record, uint64_t note, int error,
			const char *path);
	uint64_t note;
};

/* For each new trace. The name must last as long as it does. */
void luge_snapshot_init(const char *trace_name);

/* For a forked child, which may have inherited a snapshot in the making. */
void luge_snapshot_after_fork_child(void);

/*
 * Freezes history now, for a later luge_snapshot_write_pending(). The label says what asked for it,
 * and follows the record in the file. The receipt may be all zeros. Fails while another
 * snapshot is under way.
 */
bool luge_snapshot_request(const struct luge_snapshot_record *record, struct luge_span label,
			   struct luge_snapshot_receipt receipt);

/*
 * Returns once no earlier request is left unwritten: 0, or a negative errno value if this call
 * failed to write one, and has said so.
 */
int luge_snapshot_write_pending(void);

/* Requests one for the program and writes it. Returns as above. */
int luge_snapshot_write_now(void);
