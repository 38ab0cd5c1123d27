#include "command/time_split.h"

#include <stdio.h>

enum {
	NOTABLE_DOUBT_PERCENT = 5
};

static uint64_t cpu_ns(struct luge_time_split split)
{
	return luge_time_part(split.wall_ns, split.wait, LUGE_TIME_CPU);
}

void luge_time_split_cells(const struct luge_session *session, struct luge_table *table,
			   struct luge_time_split split)
{
	bool is_known = luge_session_has_waits(session);

	luge_table_number_if(table, is_known, cpu_ns(split));
	luge_table_number_if(table, is_known, split.wait.runnable_ns);
	luge_table_number_if(table, is_known, split.wait.blocked_ns);
}

void luge_time_split_add_fields(const struct luge_session *session, struct luge_document *document,
				struct luge_time_split split)
{
	static const struct luge_table_column columns[] = {LUGE_SPLIT_KEYS("")};
	struct luge_table row = LUGE_TABLE_OF(columns);

	luge_time_split_cells(session, &row, split);
	luge_document_fields(document, row);
}

static void hide(struct luge_table *table, const char *part, const char *suffix)
{
	char title[32];

	snprintf(title, sizeof(title), "%s%s", part, suffix);
	luge_table_hide(table, title);
}

void luge_time_split_hide(const struct luge_session *session, struct luge_table *table,
			  const char *suffix)
{
	if (!luge_session_has_waits(session) || session->selection.time == LUGE_TIME_CPU)
		hide(table, "CPU", suffix);
	if (luge_session_has_waits(session))
		return;
	hide(table, "Runnable", suffix);
	hide(table, "Blocked", suffix);
}

uint64_t luge_time_split_doubt_ns(struct luge_time_split all, uint64_t unmeasured_ns)
{
	uint64_t ns = LUGE_MIN(unmeasured_ns, cpu_ns(all));

	return ns >= LUGE_MAX(LUGE_NOTABLE_SPLIT_NS, cpu_ns(all) / 100 * NOTABLE_DOUBT_PERCENT) ? ns
												: 0;
}
