#include "command/time_kind.h"

#include "lib/util/fail.h"

static const struct {
	const char *name;
	const char *phrase;
	const char *legend;
} kinds[] = {
	[LUGE_TIME_WALL] = {"wall", "wall time",
			    "Self time includes waiting and untraced callees."},
	[LUGE_TIME_CPU] =
		{"cpu", "CPU time",
		 "The times are CPU time, without waiting. Self time includes untraced callees."},
	[LUGE_TIME_OFF_CPU] = {"off-cpu", "off-CPU time",
			       "The times are off-CPU time. Self time includes untraced callees."},
};

const char *luge_time_name(enum luge_time time)
{
	return kinds[time].name;
}

const char *luge_time_phrase(enum luge_time time)
{
	return kinds[time].phrase;
}

const char *luge_time_legend(enum luge_time time)
{
	return kinds[time].legend;
}

void luge_time_add_field(enum luge_time time, struct luge_document *document)
{
	luge_document_text(document, "time", luge_time_name(time));
}

void luge_time_say(enum luge_time time)
{
	if (time != LUGE_TIME_WALL)
		luge_say("note: the times are %s", luge_time_phrase(time));
}
