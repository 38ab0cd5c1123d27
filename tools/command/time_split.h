/* How `report` and `top` show that self time was running, runnable or blocked. */
#pragma once

#include "command/session.h"

/* A wall self time, and the part of it that was off the processor. */
struct luge_time_split {
	uint64_t wall_ns;
	struct luge_wait wait;
};

static inline void luge_time_split_add(struct luge_time_split *sum, struct luge_time_split more)
{
	sum->wall_ns += more.wall_ns;
	luge_wait_add(&sum->wait, more.wait);
}

static inline bool luge_session_has_waits(const struct luge_session *session)
{
	return luge_session_has_times(session) && !session->lacks_waits;
}

/* Text has the three parts beside the other figures, and CSV has them after its older columns. */
/* clang-format off */
#define LUGE_SPLIT_TITLES(suffix)                      \
	{NULL, "CPU" suffix, LUGE_CELL_DURATION},      \
	{NULL, "Runnable" suffix, LUGE_CELL_DURATION}, \
	{NULL, "Blocked" suffix, LUGE_CELL_DURATION}
#define LUGE_SPLIT_KEYS(suffix)                                \
	{"self_cpu_ns" suffix, NULL, LUGE_CELL_DURATION},      \
	{"self_runnable_ns" suffix, NULL, LUGE_CELL_DURATION}, \
	{"self_blocked_ns" suffix, NULL, LUGE_CELL_DURATION}
/* clang-format on */

/* The cells of either. They are absent if the recording has no waits. */
void luge_time_split_cells(const struct luge_session *session, struct luge_table *table,
			   struct luge_time_split split);

/* The same as fields, with the keys of LUGE_SPLIT_KEYS(""). */
void luge_time_split_add_fields(const struct luge_session *session, struct luge_document *document,
				struct luge_time_split split);

/* Leaves out of text the parts that are not known, and one that only repeats the self time. */
void luge_time_split_hide(const struct luge_session *session, struct luge_table *table,
			  const char *suffix);

/* Less waiting or unmeasured time than this is not worth a remark. */
#define LUGE_NOTABLE_SPLIT_NS 1000000

/* How much of the CPU time of all rows is only assumed; 0 if that cannot change the picture. */
uint64_t luge_time_split_doubt_ns(struct luge_time_split all, uint64_t unmeasured_ns);

/* The sentence that states it. */
#define LUGE_UNMEASURED_FORMAT \
	"%s of the CPU time follows threads' last events, and may be waiting."
