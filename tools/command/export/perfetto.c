/* Perfetto's TrackEvent protocol. The file is one sequence, so each name is interned once. */
#include <stdlib.h>

#include "command/export/protobuf.h"
#include "command/export/timeline_walk.h"
#include "lib/recording/recording.h"

/* Field numbers, as MESSAGE_FIELD. */
enum {
	TRACE_PACKET = 1,

	PACKET_CLOCK_SNAPSHOT = 6,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_TRACK_DESCRIPTOR = 60,

	SNAPSHOT_CLOCK = 1,
	CLOCK_ID = 1,
	CLOCK_TIMESTAMP = 2,

	TRACK_UUID = 1,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	PROCESS_PID = 1,
	PROCESS_NAME = 6,
	THREAD_PID = 1,
	THREAD_TID = 2,
	THREAD_NAME = 5,

	INTERNED_CATEGORIES = 1,
	INTERNED_NAMES = 2,
	INTERNED_SOURCES = 4,
	ENTRY_IID = 1,
	ENTRY_TEXT = 2,
	SOURCE_LINE = 4,

	EVENT_CATEGORY_IID = 3,
	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_NAME_IID = 10,
	EVENT_TRACK_UUID = 11,
	EVENT_SOURCE_IID = 34,
	EVENT_FLOW_ID = 47,
	EVENT_TERMINATING_FLOW_ID = 48,
	ANNOTATION_INTEGER = 4,
	ANNOTATION_STRING = 6,
	ANNOTATION_NAME = 10,
};

enum {
	SEQUENCE_ID = 2, /* 1 is the tracing service's */
	SEQUENCE_STATE_CLEARED = 1,
	SEQUENCE_NEEDS_STATE = 2,
	CLOCK_ID_REALTIME = 1,
	CLOCK_ID_BOOTTIME = 6, /* that of a packet which names no clock */
};

struct perfetto {
	struct luge_timeline timeline;
	FILE *out;
	struct luge_recording *recording;
	struct luge_bytes packet;
	size_t packet_opened;
	LUGE_ARRAY(bool) has_source; /* for each label that is interned, by its number less one */
	uint32_t interned_modules;
};

static struct perfetto *perfetto_of(struct luge_timeline *timeline)
{
	return LUGE_CONTAINER_OF(timeline, struct perfetto, timeline);
}

static struct luge_bytes *open_packet(struct perfetto *perfetto)
{
	perfetto->packet_opened = luge_proto_open(&perfetto->packet, TRACE_PACKET);
	luge_proto_number(&perfetto->packet, PACKET_SEQUENCE_ID, SEQUENCE_ID);
	return &perfetto->packet;
}

static void send_packet(struct perfetto *perfetto)
{
	luge_proto_close(&perfetto->packet, perfetto->packet_opened);
	luge_proto_flush(&perfetto->packet, perfetto->out);
}

static void write_process(struct luge_timeline *timeline, uint32_t pid, const char *name)
{
	struct luge_bytes *packet = open_packet(perfetto_of(timeline));
	size_t descriptor = luge_proto_open(packet, PACKET_TRACK_DESCRIPTOR);
	size_t process = luge_proto_open(packet, TRACK_PROCESS);

	luge_proto_number(packet, PROCESS_PID, pid);
	luge_proto_text(packet, PROCESS_NAME, name);
	luge_proto_close(packet, process);
	/* Tracks have the uuids below 2^32. */
	luge_proto_number(packet, TRACK_UUID, (uint64_t)pid << 32);
	luge_proto_close(packet, descriptor);
	send_packet(perfetto_of(timeline));
}

static void write_track(struct luge_timeline *timeline, const struct luge_track *track,
			const char *name)
{
	struct luge_bytes *packet = open_packet(perfetto_of(timeline));
	size_t descriptor = luge_proto_open(packet, PACKET_TRACK_DESCRIPTOR);
	size_t thread = luge_proto_open(packet, TRACK_THREAD);

	luge_proto_number(packet, THREAD_PID, track->pid);
	luge_proto_number(packet, THREAD_TID, track->tid);
	luge_proto_text(packet, THREAD_NAME, name);
	luge_proto_close(packet, thread);
	luge_proto_number(packet, TRACK_UUID, track->number);
	luge_proto_close(packet, descriptor);
	send_packet(perfetto_of(timeline));
}

/* Leaves the entry open. */
static size_t open_entry(struct luge_bytes *packet, unsigned table, uint32_t iid, const char *text)
{
	size_t entry = luge_proto_open(packet, table);

	luge_proto_number(packet, ENTRY_IID, iid);
	luge_proto_text(packet, ENTRY_TEXT, text);
	return entry;
}

/* Returns whether the label has a source. */
static bool intern_source(struct perfetto *perfetto, const struct luge_label *label)
{
	struct luge_source source = {0};
	size_t entry;

	if (label->function != LUGE_NO_FUNCTION)
		source = luge_function_source(perfetto->recording, label->function);
	if (!source.file)
		return false;
	entry = open_entry(&perfetto->packet, INTERNED_SOURCES, label->number, source.file);
	luge_proto_number(&perfetto->packet, SOURCE_LINE, source.line);
	luge_proto_close(&perfetto->packet, entry);
	return true;
}

static void intern(struct perfetto *perfetto, const struct luge_label *label)
{
	struct luge_bytes *packet = &perfetto->packet;
	size_t data = luge_proto_open(packet, PACKET_INTERNED_DATA);

	luge_proto_close(packet, open_entry(packet, INTERNED_NAMES, label->number, label->name));
	*LUGE_PUSH(&perfetto->has_source) = intern_source(perfetto, label);
	if (label->module_number > perfetto->interned_modules) {
		luge_proto_close(packet, open_entry(packet, INTERNED_CATEGORIES,
						    label->module_number, label->module));
		perfetto->interned_modules = label->module_number;
	}
	luge_proto_close(packet, data);
}

static void annotate(struct luge_bytes *packet, const struct luge_field *field)
{
	size_t annotation = luge_proto_open(packet, EVENT_ANNOTATION);

	luge_proto_text(packet, ANNOTATION_NAME, field->key);
	if (field->is_number)
		luge_proto_number(packet, ANNOTATION_INTEGER, (uint64_t)field->number);
	else
		luge_proto_text(packet, ANNOTATION_STRING, field->text);
	luge_proto_close(packet, annotation);
}

static void write_event(struct luge_timeline *timeline, const struct luge_timeline_event *event)
{
	static const unsigned types[] = {
		[LUGE_TIMELINE_BEGIN] = 1, [LUGE_TIMELINE_END] = 2, [LUGE_TIMELINE_INSTANT] = 3};
	struct perfetto *perfetto = perfetto_of(timeline);
	struct luge_bytes *packet = open_packet(perfetto);
	const struct luge_label *label = event->label;
	size_t track_event;

	luge_proto_number(packet, PACKET_TIMESTAMP, event->ns);
	if (label->number > perfetto->has_source.count)
		intern(perfetto, label);
	if (event->phase != LUGE_TIMELINE_END)
		luge_proto_number(packet, PACKET_SEQUENCE_FLAGS, SEQUENCE_NEEDS_STATE);
	track_event = luge_proto_open(packet, PACKET_TRACK_EVENT);
	luge_proto_number(packet, EVENT_TYPE, types[event->phase]);
	luge_proto_number(packet, EVENT_TRACK_UUID, event->track->number);
	if (event->phase != LUGE_TIMELINE_END) {
		luge_proto_number(packet, EVENT_NAME_IID, label->number);
		luge_proto_number(packet, EVENT_CATEGORY_IID, label->module_number);
		if (perfetto->has_source.items[label->number - 1])
			luge_proto_number(packet, EVENT_SOURCE_IID, label->number);
	}
	if (event->flow)
		luge_proto_fixed64(packet,
				   event->ends_flow ? EVENT_TERMINATING_FLOW_ID : EVENT_FLOW_ID,
				   event->flow);
	for (size_t i = 0; i < event->fields->count; i++)
		annotate(packet, &event->fields->items[i]);
	luge_proto_close(packet, track_event);
	send_packet(perfetto);
}

static void put_clock(struct luge_bytes *packet, unsigned id, uint64_t ns)
{
	size_t clock = luge_proto_open(packet, SNAPSHOT_CLOCK);

	luge_proto_number(packet, CLOCK_ID, id);
	luge_proto_number(packet, CLOCK_TIMESTAMP, ns);
	luge_proto_close(packet, clock);
}

/* With this, the viewer can show each time as a date. */
static void write_clocks(struct perfetto *perfetto)
{
	struct luge_bytes *packet = open_packet(perfetto);
	size_t snapshot = luge_proto_open(packet, PACKET_CLOCK_SNAPSHOT);

	put_clock(packet, CLOCK_ID_BOOTTIME, perfetto->timeline.origin_ns);
	put_clock(packet, CLOCK_ID_REALTIME, perfetto->recording->start_unix_ns);
	luge_proto_close(packet, snapshot);
	send_packet(perfetto);
}

static void write_perfetto(struct luge_export *export)
{
	struct perfetto perfetto = {
		.timeline = {.process = write_process,
			     .track = write_track,
			     .event = write_event,
			     .origin_ns = export->origin_ns,
			     .viewer = "Perfetto",
			     .max_calls = LUGE_PERFETTO_MAX_CALLS,
			     .max_depth = LUGE_PERFETTO_MAX_DEPTH},
		.out = export->out,
		.recording = &export->session->recording,
		.packet = LUGE_PROTO_EMPTY,
	};

	luge_proto_number(open_packet(&perfetto), PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
	send_packet(&perfetto);
	if (perfetto.recording->start_unix_ns)
		write_clocks(&perfetto);
	luge_timeline_walk(&perfetto.timeline, export->session);
	luge_bytes_release(&perfetto.packet);
	free(perfetto.has_source.items);
}

const struct luge_exporter luge_perfetto_exporter = {
	.name = "perfetto",
	.summary = "a timeline for ui.perfetto.dev",
	.write = write_perfetto,
};
