/* XRay's basic log. It is sorted, as llvm-xray account rejects a record older than the first. */
#include <stdlib.h>

#include "export/sorter.h"
#include "export/timeline.h"
#include "export/xray_map.h"
#include "writer/output.h"

enum {
	LOG_VERSION = 3,
	TYPE_ARGUMENT = 1,
	CONSTANT_AND_NONSTOP_CLOCK = 3,
	/* llvm-xray loads the whole log, and needs some 2.4 GB for this many. */
	MAX_CALLS = 10 * 1000 * 1000,
};

enum kind {
	KIND_ENTRY,
	KIND_EXIT,
	KIND_TAIL_EXIT,
	KIND_ENTRY_WITH_ARGUMENTS,
	KIND_ARGUMENT, /* only in the sorter, where it follows its entry */
};

/* What a record keeps in the sorter's values. */
enum {
	VALUE_KIND,
	VALUE_FUNCTION,
	VALUE_TID,
	VALUE_PID,
};

/* An argument has the thread of its entry, and so the room for its value. */
enum {
	VALUE_ARGUMENT_LOW = VALUE_TID,
	VALUE_ARGUMENT_HIGH = VALUE_PID,
};

struct log_header {
	uint16_t version;
	uint16_t type;
	uint32_t flags;
	uint64_t ticks_per_second;
	uint8_t padding[16];
};

struct log_record {
	uint16_t type;
	uint8_t cpu;
	uint8_t kind;
	uint32_t function;
	uint64_t ticks;
	uint32_t tid;
	uint32_t pid;
	uint8_t padding[8];
};

struct log_argument {
	uint16_t type;
	uint16_t unused;
	uint32_t function;
	uint32_t tid;
	uint32_t pid;
	uint64_t value;
	uint8_t padding[8];
};

struct xray {
	FILE *out;
	struct log_record latest; /* that was written */
	struct luge_timeline timeline;
	struct luge_sorter sorter;
	LUGE_ARRAY(const char *) names; /* by function id, less one */
};

static enum kind kind_of(const struct luge_timeline_event *event)
{
	if (event->phase == LUGE_PHASE_BEGIN)
		return event->details && event->details->argument_count ? KIND_ENTRY_WITH_ARGUMENTS
									: KIND_ENTRY;
	return event->end == LUGE_END_TAIL ? KIND_TAIL_EXIT : KIND_EXIT;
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
	if (kind_of(event) != KIND_ENTRY_WITH_ARGUMENTS)
		return;
	record.values[VALUE_KIND] = KIND_ARGUMENT;
	for (unsigned i = 0; i < event->details->argument_count; i++) {
		record.values[VALUE_ARGUMENT_LOW] = (uint32_t)event->details->arguments[i];
		record.values[VALUE_ARGUMENT_HIGH] = (uint32_t)(event->details->arguments[i] >> 32);
		luge_sorter_add(&xray->sorter, record);
	}
}

static void write_argument(const struct xray *xray, const uint32_t *values)
{
	const struct log_argument argument = {.type = TYPE_ARGUMENT,
					      .function = xray->latest.function,
					      .tid = xray->latest.tid,
					      .pid = xray->latest.pid,
					      .value = (uint64_t)values[VALUE_ARGUMENT_HIGH] << 32 |
						       values[VALUE_ARGUMENT_LOW]};

	fwrite(&argument, sizeof(argument), 1, xray->out);
}

static void write_record(void *context, const struct luge_timed_record *sorted)
{
	struct xray *xray = context;

	if (sorted->values[VALUE_KIND] == KIND_ARGUMENT) {
		write_argument(xray, sorted->values);
		return;
	}
	xray->latest = (struct log_record){.kind = (uint8_t)sorted->values[VALUE_KIND],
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
	path = luge_print("%s.map", export->path);
	map = luge_output_open(path, &export->reading->recording);
	free(path);
	return map;
}

static void write_xray(struct luge_export *export)
{
	const struct log_header header = {.version = LOG_VERSION,
					  .flags = CONSTANT_AND_NONSTOP_CLOCK,
					  .ticks_per_second = 1000000000};
	struct xray xray = {.out = export->out,
			    .timeline = {.event = collect,
					 .calls_only = true,
					 .viewer = "llvm-xray",
					 .max_calls = MAX_CALLS,
					 .max_depth = UINT32_MAX}};
	FILE *map = open_map(export);

	luge_timeline_walk(&xray.timeline, export->reading);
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
