/* XRay's basic log. It is sorted, as llvm-xray account rejects a record older than the first. */
#include <stdlib.h>

#include "command/export/sorter.h"
#include "command/export/timeline_walk.h"
#include "command/export/xray_map.h"
#include "lib/import/log.h"
#include "lib/write/output.h"

enum {
	/* llvm-xray loads the whole log, and needs some 2.4 GB for this many. */
	MAX_CALLS = 10 * 1000 * 1000,
};

/*
 * An extra kind in the sorter, for an argument that follows its entry. The other kinds are XRay's.
 */
#define KIND_ARGUMENT UINT32_MAX

/* What a record keeps in the sorter's values. */
enum {
	VALUE_KIND,
	VALUE_FUNCTION,
	VALUE_TID,
	VALUE_PID,
};

/* An argument takes its thread from its entry, so its value can use the places of the ids. */
enum {
	VALUE_ARGUMENT_LOW = VALUE_TID,
	VALUE_ARGUMENT_HIGH = VALUE_PID,
};

struct xray {
	FILE *out;
	union luge_xray_basic latest; /* the latest record that was written */
	struct luge_timeline timeline;
	struct luge_sorter sorter;
	LUGE_ARRAY(const char *) names; /* by function id, less one */
};

static enum luge_xray_kind kind_of(const struct luge_timeline_event *event)
{
	if (event->phase == LUGE_TIMELINE_BEGIN)
		return event->capture && event->capture->argument_count
			       ? LUGE_XRAY_ENTRY_WITH_ARGUMENTS
			       : LUGE_XRAY_ENTRY;
	return event->end == LUGE_END_TAIL || event->end == LUGE_END_TAIL_OUT ? LUGE_XRAY_TAIL_EXIT
									      : LUGE_XRAY_EXIT;
}

static void collect(struct luge_timeline *timeline, const struct luge_timeline_event *event)
{
	struct xray *xray = LUGE_CONTAINER_OF(timeline, struct xray, timeline);
	struct luge_timed_record record = {
		.ns = event->ns,
		.values = {[VALUE_KIND] = kind_of(event),
			   [VALUE_FUNCTION] = event->label->number,
			   [VALUE_TID] = event->track->tid,
			   [VALUE_PID] = event->track->pid},
	};

	if (event->label->number > xray->names.count)
		*LUGE_PUSH(&xray->names) = event->label->name;
	luge_sorter_add(&xray->sorter, record);
	if (kind_of(event) != LUGE_XRAY_ENTRY_WITH_ARGUMENTS)
		return;
	record.values[VALUE_KIND] = KIND_ARGUMENT;
	for (unsigned i = 0; i < event->capture->argument_count; i++) {
		record.values[VALUE_ARGUMENT_LOW] = (uint32_t)event->capture->arguments[i];
		record.values[VALUE_ARGUMENT_HIGH] = (uint32_t)(event->capture->arguments[i] >> 32);
		luge_sorter_add(&xray->sorter, record);
	}
}

static void write_argument(const struct xray *xray, const uint32_t *values)
{
	const union luge_xray_basic argument = {
		.argument = {.type = LUGE_XRAY_BASIC_ARGUMENT,
			     .function = xray->latest.function,
			     .tid = xray->latest.tid,
			     .pid = xray->latest.pid,
			     .value = (uint64_t)values[VALUE_ARGUMENT_HIGH] << 32 |
				      values[VALUE_ARGUMENT_LOW]}};

	fwrite(&argument, sizeof(argument), 1, xray->out);
}

static void write_record(void *context, const struct luge_timed_record *sorted)
{
	struct xray *xray = context;

	if (sorted->values[VALUE_KIND] == KIND_ARGUMENT) {
		write_argument(xray, sorted->values);
		return;
	}
	xray->latest = (union luge_xray_basic){.kind = (uint8_t)sorted->values[VALUE_KIND],
					       .function = sorted->values[VALUE_FUNCTION],
					       .ticks = sorted->ns,
					       .tid = sorted->values[VALUE_TID],
					       .pid = sorted->values[VALUE_PID]};
	fwrite(&xray->latest, sizeof(xray->latest), 1, xray->out);
}

/* Returns NULL if there is no place for it. */
static FILE *open_map(const struct luge_export *export)
{
	char *path;
	FILE *map;

	if (!export->path || luge_output_is_special(export->path)) {
		luge_say(
			"warning: the log will have no names; name a file with -o to get FILE.map");
		return NULL;
	}
	path = luge_xasprintf("%s.map", export->path);
	map = luge_output_open(path, &export->session->recording);
	free(path);
	return map;
}

static void write_xray(struct luge_export *export)
{
	const struct luge_xray_header header = {.version = LUGE_XRAY_BASIC_VERSION,
						.flags = LUGE_XRAY_STEADY_CLOCK,
						.ticks_per_second = LUGE_NS_PER_SECOND};
	struct xray xray = {.out = export->out,
			    .timeline = {.event = collect,
					 .calls_only = true,
					 .viewer = "llvm-xray",
					 .max_calls = MAX_CALLS,
					 .max_depth = UINT32_MAX}};
	FILE *map = open_map(export);

	luge_timeline_walk(&xray.timeline, export->session);
	fwrite(&header, sizeof(header), 1, export->out);
	luge_sorter_drain(&xray.sorter, write_record, &xray);
	if (map)
		luge_xray_map_write(map, xray.names.items, xray.names.count);
	free((void *)xray.names.items);
}

const struct luge_exporter luge_xray_exporter = {
	.name = "xray",
	.summary = "a basic log for llvm-xray, with FILE.map for its --instr_map",
	.write = write_xray,
};
