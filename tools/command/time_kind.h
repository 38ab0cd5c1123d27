/* How every output says which time its figures hold, and where they hold too little. */
#pragma once

#include "lib/recording/selection.h"
#include "lib/render/document.h"

/* What the mark before a time means, as a sentence. */
#define LUGE_LOWER_BOUND_LEGEND    \
	"A " LUGE_LOWER_BOUND_MARK \
	" marks a time that a tail call cut short; use -fno-optimize-sibling-calls."

/* As --time takes it. */
const char *luge_time_name(enum luge_time time);

/* For a sentence: "wall time", "CPU time" or "off-CPU time". */
const char *luge_time_phrase(enum luge_time time);

/* Sentences that say what the times are, and what a self time includes. */
const char *luge_time_legend(enum luge_time time);

/* The field "time". */
void luge_time_add_field(enum luge_time time, struct luge_document *document);

/* For a format with no place for it: says so on standard error, unless it is wall time. */
void luge_time_say(enum luge_time time);
