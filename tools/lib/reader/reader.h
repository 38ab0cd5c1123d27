/*
 * Yields the selected calls of a recording in batches, in bounded memory. A trace's call filter
 * applies before the selection. A reader changes no trace, never prints and never exits.
 */
#pragma once

#include "lib/reader/catalog.h"
#include "lib/reader/item.h"

struct luge_reader;

/*
 * The catalog says what to read, and must outlive the reader. The reader numbers functions in the
 * recording, so use it on the thread that owns that. Returns 0 or -ENOMEM.
 */
int luge_reader_open(struct luge_catalog *catalog, struct luge_reader **reader);
void luge_reader_close(struct luge_reader *reader);

/*
 * Sets the stretches to read, in the order of luge_stretches_of(). They must last until they have
 * been read. Call it before the first batch, or once luge_reader_next() has returned 0.
 */
void luge_reader_seek(struct luge_reader *reader, const struct luge_stretch *stretches,
		      size_t count);

/*
 * Returns 1 with a batch, which may be empty and lasts until the next call; 0 at the end; or
 * -ENOMEM, then and ever after. Damage is no error: it gives a gap, and is among the findings.
 */
int luge_reader_next(struct luge_reader *reader, struct luge_batch *batch);

/* Of all that it has read. They are complete once luge_reader_next() has returned 0. */
const struct luge_findings *luge_reader_findings(const struct luge_reader *reader);
