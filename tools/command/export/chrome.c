/* Chrome's Trace Event Format, as pairs of begin and end events. */
#include <inttypes.h>

#include "command/export/timeline_walk.h"
#include "lib/util/escape.h"

enum {
	/* Viewers parse JSON whole, and a call takes some 150 bytes. */
	MAX_CALLS = 1000 * 1000
};

struct chrome {
	struct luge_timeline timeline;
	FILE *out;
	bool has_events;
};

/* Leaves the event's object open, and returns the stream for the rest of it. */
static FILE *open_event(struct luge_timeline *timeline, char phase, uint32_t pid, uint32_t tid,
			const char *name)
{
	struct chrome *chrome = LUGE_CONTAINER_OF(timeline, struct chrome, timeline);

	fprintf(chrome->out,
		"%s\n{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,\"name\":", chrome->has_events ? "," : "",
		phase, pid, tid);
	luge_put_json(chrome->out, name);
	chrome->has_events = true;
	return chrome->out;
}

static void close_with_argument(FILE *out, const char *key, const char *value)
{
	fprintf(out, ",\"args\":{\"%s\":", key);
	luge_put_json(out, value);
	fputs("}}", out);
}

static void write_process(struct luge_timeline *timeline, uint32_t pid, const char *name)
{
	close_with_argument(open_event(timeline, 'M', pid, pid, "process_name"), "name", name);
}

static void write_track(struct luge_timeline *timeline, const struct luge_track *track,
			const char *name)
{
	close_with_argument(open_event(timeline, 'M', track->pid, track->tid, "thread_name"),
			    "name", name);
}

static void put_time(FILE *out, uint64_t ns)
{
	fprintf(out, ",\"ts\":%" PRIu64 ".%03" PRIu64, ns / 1000, ns % 1000);
}

/* Both ends bind to the slice that has just begun. */
static void write_flow(struct luge_timeline *timeline, const struct luge_timeline_event *event)
{
	FILE *out = open_event(timeline, event->ends_flow ? 'f' : 's', event->track->pid,
			       event->track->tid, LUGE_FLOW_NAME);

	fputs(",\"cat\":\"luge\"", out);
	put_time(out, event->ns);
	fprintf(out, ",\"id\":%" PRIu64 "%s}", event->flow,
		event->ends_flow ? ",\"bp\":\"e\"" : "");
}

static void write_event(struct luge_timeline *timeline, const struct luge_timeline_event *event)
{
	static const char phases[] = {[LUGE_TIMELINE_BEGIN] = 'B',
				      [LUGE_TIMELINE_END] = 'E',
				      [LUGE_TIMELINE_INSTANT] = 'i'};
	FILE *out = open_event(timeline, phases[event->phase], event->track->pid, event->track->tid,
			       event->label->name);

	fputs(",\"cat\":", out);
	luge_put_json(out, event->label->module);
	put_time(out, event->ns);
	if (event->phase == LUGE_TIMELINE_INSTANT)
		fputs(",\"s\":\"t\"", out);
	for (size_t i = 0; i < event->fields->count; i++) {
		const struct luge_field *field = &event->fields->items[i];

		fputs(i ? "," : ",\"args\":{", out);
		luge_put_json(out, field->key);
		fputc(':', out);
		if (field->is_number)
			fputs(field->text, out);
		else
			luge_put_json(out, field->text);
	}
	fputs(event->fields->count ? "}}" : "}", out);
	if (event->flow)
		write_flow(timeline, event);
}

static void write_chrome(struct luge_export *export)
{
	struct chrome chrome = {
		.timeline = {.process = write_process,
			     .track = write_track,
			     .event = write_event,
			     .origin_ns = export->origin_ns,
			     .viewer = "a JSON viewer",
			     .max_calls = MAX_CALLS,
			     .max_depth = LUGE_PERFETTO_MAX_DEPTH},
		.out = export->out,
	};

	/* As a text, since a JSON number would lose its last digits. */
	fprintf(chrome.out,
		"{\"displayTimeUnit\":\"ns\",\"otherData\":{\"start_unix_ns\":\"%" PRIu64
		"\"},\"traceEvents\":[",
		export->session->recording.start_unix_ns);
	luge_timeline_walk(&chrome.timeline, export->session);
	fputs("\n]}\n", chrome.out);
}

const struct luge_exporter luge_chrome_exporter = {
	.name = "chrome",
	.summary = "a timeline in Chrome's JSON, for Perfetto and other viewers",
	.write = write_chrome,
};
