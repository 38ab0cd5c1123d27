/* Builds the parts of a trace file that a command writes. Out of memory, these exit. */
#pragma once

#include <stdio.h>

#include "base/bytes.h"
#include "format/layout.h"
#include "format/pack.h"
#include "lib/trace/tracefile.h"

/* The result goes to free(). */
struct luge_packer *luge_packer_new(void);

/* Returns the new bytes, which last until the next addition. */
void *luge_put_zeros(struct luge_bytes *out, size_t bytes);

/* Appends a chunk, with its padding. The payload is a record and its tail. */
void luge_put_chunk(struct luge_bytes *out, enum luge_chunk_type type, const void *record,
		    size_t record_bytes, const void *tail, size_t tail_bytes);
/* Writes those of `described`'s facts that are not NULL or 0. There must be at least one. */
void luge_put_process(struct luge_bytes *out, const struct luge_process_record *record,
		      const struct luge_tracefile *described);
/*
 * The record's `checkpoint_count` slots, and then at most a buffer. It counts them in the record,
 * and moves that on to the next chunk.
 */
void luge_put_events(struct luge_bytes *out, struct luge_packer *packer,
		     struct luge_events_record *record, const struct luge_slot *slots,
		     size_t count);
void luge_put_warning(struct luge_bytes *out, const char *text);
/* Says that a command made this copy of the trace, unless that is a snapshot already. */
void luge_put_command_snapshot(struct luge_bytes *out, const struct luge_tracefile *trace);

/* Gives a new header the counts and flags of the trace that is being copied, but no ending. */
void luge_header_describe(struct luge_header *header, const struct luge_tracefile *trace);
/* Fills in what every header has, for so many bytes of chunks, and writes it. */
void luge_write_header(struct luge_header *header, uint64_t chunk_bytes, FILE *out);
