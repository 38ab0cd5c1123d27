/* The estimated overhead, as `luge info` and `luge report` state it. */
#pragma once

#include "command/session.h"

/* Follows the name in a row whose total time is mostly the tracer's. */
#define LUGE_TRACER_TAG " *"

/* Call both after a walk. This adds lines to the latest block of text, or nothing. */
void luge_overhead_add_lines(const struct luge_session *session, struct luge_document *document);

/* The field "overhead". */
void luge_overhead_add_field(const struct luge_session *session, struct luge_document *document);
