/* The words for a recording that had to stop or to go short, which the agent and the reader both
 * print. */
#pragma once

#include "base/text.h"

/* `cause` is an enum luge_stop_cause, and `error` a negative errno value or 0. */
void luge_stop_describe(struct luge_problem *problem, unsigned cause, int error);
