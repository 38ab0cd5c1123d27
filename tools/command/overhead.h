/* The estimated overhead, as `luge info` and `luge report` state it. */
#pragma once

#include "command/session.h"

/* Follows the name in a row whose total time is mostly the tracer's. */
#define LUGE_TRACER_TAG " *"

/* Call both after a walk. This prints lines that each begin with a line break, or nothing. */
void luge_overhead_print(const struct luge_session *session);

/* The member "overhead". */
void luge_overhead_print_json(const struct luge_session *session, struct luge_json *json);
