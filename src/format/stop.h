/* The messages for a recording that stopped or met a limit. The agent and the reader share them. */
#pragma once

#include "base/text.h"

/* `cause` is an enum luge_stop_cause, and `error` a negative errno value or 0. */
void luge_stop_describe(struct luge_problem *problem, unsigned cause, int error);
