/* Reads one part of a plan, on any thread, and then joins it to the main reader's work. */
#pragma once

#include "lib/reader/analysis.h"
#include "lib/reader/plan.h"
#include "lib/reader/reader.h"
#include "lib/reader/reader_state.h"
#include "lib/reader/splice.h"

/* Set the plan, and zero the rest. */
struct luge_part {
	const struct luge_part_plan *plan;
	struct luge_stretch stretch; /* the plan's, but from just before a middle */
	struct luge_reader *reader;
	struct luge_analysis *result; /* NULL if the part only skims */
	struct luge_splice splice;
	/* If not, for whatever reason, the main reader reads the part itself. */
	bool is_usable;
};

void luge_part_read(struct luge_part *part, struct luge_catalog *catalog,
		    const struct luge_analysis *whole);

/* Whether the main reader, halted for the part, is where the part begins. */
bool luge_part_is_next(const struct luge_part_plan *plan, const struct luge_reader *reader);

/*
 * If the part is usable and fits, merges its result and moves the reader to its end. Returns 0 or a
 * negative errno.
 */
int luge_part_join(struct luge_part *part, struct luge_reader *reader, struct luge_analysis *whole);

void luge_part_release(struct luge_part *part);
