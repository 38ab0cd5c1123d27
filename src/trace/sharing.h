/*
 * A count file that the processes of one build add to, at once and one after another. They append
 * under a file lock, and each thread counts in a slab of counters that it has a lease on. The
 * kernel releases the lock and the leases when a process dies, and readers count nothing half
 * written.
 *
 * Callers hold the trace's lock, or have yet to open the trace.
 */
#pragma once

#include "sinks/file_sink.h"

/* Those that return int give 0, or a negative errno value with the sink's `failure` set. */

/*
 * Reads the open file. If it is empty, it first gets the preamble: a header, and the chunks that
 * follow that in memory. Returns -EMEDIUMTYPE for a file that is not this build's, and -EBADMSG
 * for a damaged one.
 */
int luge_sharing_join(struct luge_file_sink *file, const struct luge_header *preamble);

/* Takes the append lock, reads the chunks that others have added, and sets `*committed_bytes`. */
int luge_sharing_begin_append(uint64_t *committed_bytes);
void luge_sharing_end_append(void);

/* The rest need the append lock. */

/* Whether the file has this chunk. */
bool luge_sharing_has(const struct luge_chunk *chunk);

/* Sets the first id of the module's claim and returns true, or else sets the first free id. */
bool luge_sharing_find_claim(struct luge_claim_record *claim);

/*
 * A lease keeps other processes off a slab's cache lines. A program can lose it by closing
 * descriptors, so counts stay exact only because they are added atomically.
 */
int luge_sharing_prepare_slab(const struct luge_mapped_record *slab);
bool luge_sharing_lease_spare(size_t least_bytes, struct luge_mapped_record *slab);
