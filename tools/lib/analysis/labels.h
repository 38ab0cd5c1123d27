/*
 * Names for people to read, no two alike. Functions of one name stay apart, since a deleting
 * destructor calls the complete one and would be counted twice, and static functions of one name
 * are unrelated. Each gets a qualifier, as in "Shape::~Shape() [deleting]" or "init [parse.c:12]".
 * A function that has other names too is "rare [same code as often]". Filters take any label.
 */
#pragma once

#include "lib/reader/read.h"

#define LUGE_ALIASES_WORDS "same code as"

/* Labels the functions that have been met so far, anew. See luge_function_label(). */
void luge_labels_assign(struct luge_recording *recording);

/*
 * For a view that prints as it reads: skims the selection to meet its functions, and labels those.
 * The reading's findings stay. Returns 0 or -ENOMEM.
 */
int luge_labels_assign_ahead(const struct luge_reading *reading);

/* Each gives a string to free, or NULL if there is nothing to say. */

/* "parse.c:12". */
char *luge_label_source(struct luge_recording *recording, uint32_t function);
/* The names of a list of symbols that differ from the first's, with "; " between them. */
char *luge_label_aliases(const char *symbols, bool has_aliases);
/* The muted functions whose time became this one's self time, likewise. Past `most`, it counts
 * them. */
char *luge_label_muted_callees(const struct luge_recording *recording, uint32_t function,
			       size_t most);
