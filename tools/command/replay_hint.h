/* The luge replay command that shows one call, quoted so that it can be pasted into a shell. */
#pragma once

#include "command/session.h"

/* `traces` are the operands that the session was loaded from. Returns a string to free. */
char *luge_replay_hint(const struct luge_session *session, struct luge_operands traces,
		       uint32_t pid, uint32_t tid, const struct luge_call *call);

/* A time as --from and --to take it, exact to the nanosecond. Returns a string to free. */
char *luge_exact_time(uint64_t ns);
