/*
 * The chunks that explain a trace's events: modules, names and warnings. They are also kept in
 * memory, because a forked child needs them for its own trace, when the binaries may be gone.
 *
 * Additions are made under the registry's lock, after the trace was opened or failed to open.
 */
#pragma once

#include "base/bytes.h"
#include "base/text.h"
#include "format/layout.h"
#include "format/pack.h"

/* Damage to one chunk costs this many bytes of names. */
#define LUGE_NAMES_CHUNK_BYTES (256 * LUGE_KIB)

_Static_assert(LUGE_NAMES_CHUNK_BYTES + LUGE_SYMBOL_MAX_BYTES + LUGE_KIB <= LUGE_NAMES_MAX_BYTES,
	       "the last name of a chunk must fit");

void luge_metadata_init(void);

/* It takes no lock, and may miss what is being added. */
void luge_metadata_each(void (*visit)(const struct luge_chunk *chunk, void *context),
			void *context);

/* Writes all the metadata so far to a new trace. */
void luge_metadata_replay(void);

/* Adds a chunk whose payload is a record and a tail. Out of memory, it stops the recording. */
void luge_metadata_add(enum luge_chunk_type type, const void *record, size_t record_bytes,
		       const void *tail, size_t tail_bytes);

/* As luge_metadata_add(), with compressed names as the tail. Returns false when out of memory. */
bool luge_metadata_add_names(enum luge_chunk_type type, const void *record, size_t record_bytes,
			     const struct luge_bytes *names, struct luge_packer *packer);

/* Warns on standard error and in the trace. */
void luge_metadata_warn(const char *format, ...) LUGE_PRINTF(1, 2);
