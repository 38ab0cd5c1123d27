/* Finds the functions in gcc's output, and the places in each where sleds belong. */
#pragma once

#include <stdint.h>

#include "base/text.h"
#include "lib/util/array.h"
#include "patch/sled.h"

/* A place for a sled. */
struct luge_site {
	enum luge_sled_kind kind;
	struct luge_span mark; /* the lines that the sled replaces */
	/* At an exit: the lines after the mark, which return or jump. */
	struct luge_span leaving;
	bool uses_return_thunk; /* gcc's own, and not one that the program supplies */
	/* A bit for each DWARF register that the unwind table may have in the stack by now. */
	uint64_t saved_registers;
};

struct luge_survey {
	struct luge_span name; /* empty for the text before the first function */
	/* From the end of its label to the end of the next one's. That includes its cold part. */
	struct luge_span text;
	LUGE_ARRAY(struct luge_site) sites;
	bool has_entry; /* without one, as under no_instrument_function, it wants no sleds */
	bool has_unwind_directives;
	const char *obstacle; /* why it can have no sleds, as a clause; or NULL */
};

struct luge_surveyor {
	struct luge_span rest;
	struct luge_span next_name;
	bool defines_return_thunk;
};

/* The file's text must outlast the surveys, which point into it. */
struct luge_surveyor luge_survey_begin(struct luge_span file);

/*
 * Surveys the next function, and reuses the survey's array. The texts of all surveys make up the
 * file. Returns 1, 0 at its end, or -EINVAL with a problem if a mark is not as gcc is known to
 * write it.
 */
int luge_survey_next(struct luge_surveyor *surveyor, struct luge_survey *survey,
		     struct luge_problem *problem);
