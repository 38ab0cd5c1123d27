/*
 * Which slow calls get a snapshot, and which snapshots stay: LUGE_SNAPSHOT_LIMIT,
 * LUGE_SNAPSHOT_INTERVAL and LUGE_SNAPSHOT_KEEP. The header says what was missed.
 */
#pragma once

#include "writers/snapshot.h"

/* Each process has its own. Racing updates can only bend the rate limit a little. */
struct luge_allowance {
	struct luge_header *header;
	_Atomic uint64_t fired_count;
	_Atomic uint64_t fired_ns; /* of the latest to fire */
	_Atomic uint64_t fired_duration_ns;
	_Atomic uint64_t failed_count; /* of the latest snapshots in a row */
	/* The quickest call that is kept, once there are as many as the limit; otherwise 0. */
	_Atomic uint64_t least_kept_ns;
};

extern LUGE_HIDDEN struct luge_allowance luge_allowance;

/* For each new trace. A forked child never removes a snapshot of its parent's. */
void luge_allowance_begin(struct luge_header *header);
/* Starts again. The snapshots so far stay for good, and so do the header's counts. */
void luge_allowance_renew(void);

/* For the request of a snapshot of a call that took this long. */
struct luge_snapshot_receipt luge_allowance_receipt(uint64_t duration_ns);
/* That request has been accepted. */
void luge_allowance_spend(uint64_t now_ns, uint64_t duration_ns);

/* These three are scalar code. */

bool luge_allowance_admits(uint64_t now_ns, uint64_t duration_ns);
/* Counts a slow call that gets no snapshot. */
void luge_allowance_hold_back(uint32_t function, uint64_t duration_ns);
/* Notes the call if it is the worst that has no snapshot. */
void luge_allowance_note_missed(uint32_t function, uint64_t duration_ns);
