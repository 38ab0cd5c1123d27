/* The limits of the data that every answer states: sampling, filters and partial functions. */
#pragma once

#include "lib/recording/recording.h"
#include "lib/recording/selection.h"
#include "lib/render/document.h"

/* Follows the name of a function that was unpatched or muted for a time. */
#define LUGE_PARTIAL_TAG " [partial]"

/*
 * One line each: a paragraph of the document, or a note on standard error if that is NULL.
 * `subject` is untrusted, and names the recording. Returns how many lines there were.
 */
size_t luge_data_warnings_state(const struct luge_recording *recording,
				const struct luge_selection *selection, const char *subject,
				struct luge_document *document);

/* The fields "sampling", "filtered", "filters" and "partial_functions". */
void luge_data_warnings_add_fields(const struct luge_recording *recording,
				   const struct luge_selection *selection,
				   struct luge_document *document);

bool luge_have_one_call_filter(const struct luge_tracefile *a, const struct luge_tracefile *b);

/* "LUGE_INSIDE=parse, LUGE_MIN_TIME=1.00 ms", as a string to free. */
char *luge_call_filter_text(const struct luge_tracefile *trace);

/* Prints every trace's warnings on standard error, each distinct one once. */
void luge_recording_warn(const struct luge_recording *recording);

/* " [with muted parse; hash]" for a function that has such callees, or else "". To be freed. */
char *luge_muted_callees_tag(const struct luge_recording *recording, uint32_t function);
