/*
 * The captured values of a call as people read them, by name and type where DWARF tells those; and
 * the payloads of annotations.
 */
#pragma once

#include "lib/analysis/value.h"
#include "lib/reader/walk.h"

/* `trace` is the recording's trace that has the call. The call need not have a capture. */
struct luge_values luge_values_of(struct luge_recording *recording,
				  const struct luge_tracefile *trace, const struct luge_call *call,
				  unsigned parts);
void luge_values_release(struct luge_values *values);

/* These give visible text to free, which is empty if there is nothing to show. */

/* "(int count = 3, char *key = "k", double scale = ?, ...)" or "(0x3, 0x0)". */
char *luge_values_arguments_text(const struct luge_values *values);
/* "(int) 7" or "0x7". */
char *luge_values_result_text(const struct luge_values *values);

/*
 * The payload as visible text, to be freed. In an event's, a backslash is doubled, so that \xNN
 * always stands for one byte.
 */
char *luge_annotation_text(const struct luge_annotation *annotation);
