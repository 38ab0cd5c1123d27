/*
 * Fuchsia's trace format: records of 64-bit words. Events refer to threads and strings by index.
 * There are too few indexes for all of them, so each table is a cache whose entries are redefined.
 */
#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "command/export/timeline_walk.h"
#include "lib/util/composer.h"
#include "lib/util/escape.h"

#define MAGIC UINT64_C(0x0016547846040010)

enum {
	RECORD_INITIALIZATION = 1,
	RECORD_STRING = 2,
	RECORD_THREAD = 3,
	RECORD_EVENT = 4,
	RECORD_OBJECT = 7,

	EVENT_FLOW_BEGIN = 8,
	EVENT_FLOW_END = 10,

	OBJECT_PROCESS = 1,
	OBJECT_THREAD = 2,

	ARGUMENT_INTEGER = 3,
	ARGUMENT_STRING = 6,
	ARGUMENT_OBJECT_ID = 8,
};

enum {
	WORD_BYTES = 8,
	MAX_STRING_BYTES = 32000,
	THREAD_INDEXES = 255,
	LAST_STRING_INDEX = 32767,
};

/* The string table. Each of an event's strings has a range of its own, so none evicts another. */
enum {
	STRING_PROCESS_KEY = 1,
	STRING_OBJECT_NAME = 2,
	STRING_FLOW_NAME = 3,
	STRING_FIRST_KEY = 4,
	STRING_FIRST_VALUE = STRING_FIRST_KEY + LUGE_FIELDS_MAX,
	STRING_FIRST_MODULE = STRING_FIRST_VALUE + LUGE_FIELDS_MAX,
	STRING_FIRST_NAME = 1024,
};

struct fxt {
	struct luge_timeline timeline;
	FILE *out;
	/* The number of the track, module or label that has each index. */
	uint32_t thread_owners[THREAD_INDEXES + 1];
	uint32_t string_owners[LAST_STRING_INDEX + 1];
	char *field_texts[STRING_FIRST_MODULE]; /* by index, as last defined */
};

static struct fxt *fxt_of(struct luge_timeline *timeline)
{
	return LUGE_CONTAINER_OF(timeline, struct fxt, timeline);
}

static void put_word(struct fxt *fxt, uint64_t word)
{
	word = htole64(word);
	fwrite(&word, sizeof(word), 1, fxt->out);
}

/* Begins a record or an argument. `fields` are the header's bits from 16 on. */
static void put_header(struct fxt *fxt, unsigned type, uint64_t body_words, uint64_t fields)
{
	put_word(fxt, type | (body_words + 1) << 4 | fields << 16);
}

static void define_string(struct fxt *fxt, uint64_t index, const char *text)
{
	static const char padding[WORD_BYTES];
	char *visible = luge_visible(text);
	uint64_t size = strnlen(visible, MAX_STRING_BYTES);
	uint64_t words;

	/* A cut must not fall inside a character. */
	while ((visible[size] & 0xc0) == 0x80)
		size--;
	words = (size + WORD_BYTES - 1) / WORD_BYTES;
	put_header(fxt, RECORD_STRING, words, index | size << 16);
	fwrite(visible, 1, size, fxt->out);
	fwrite(padding, 1, words * WORD_BYTES - size, fxt->out);
	free(visible);
}

/* Gives the text an index from `first` up to `end`. */
static uint64_t string_index(struct fxt *fxt, uint32_t first, uint32_t end, uint32_t number,
			     const char *text)
{
	uint32_t index = first + number % (end - first);

	if (fxt->string_owners[index] != number) {
		fxt->string_owners[index] = number;
		define_string(fxt, index, text);
	}
	return index;
}

static uint64_t thread_index(struct fxt *fxt, const struct luge_track *track)
{
	uint32_t index = 1 + track->number % THREAD_INDEXES;

	if (fxt->thread_owners[index] != track->number) {
		fxt->thread_owners[index] = track->number;
		put_header(fxt, RECORD_THREAD, 2, index);
		put_word(fxt, track->pid);
		put_word(fxt, track->tid);
	}
	return index;
}

static void write_process(struct luge_timeline *timeline, uint32_t pid, const char *name)
{
	struct fxt *fxt = fxt_of(timeline);

	define_string(fxt, STRING_OBJECT_NAME, name);
	put_header(fxt, RECORD_OBJECT, 1, OBJECT_PROCESS | STRING_OBJECT_NAME << 8);
	put_word(fxt, pid);
}

static void write_track(struct luge_timeline *timeline, const struct luge_track *track,
			const char *name)
{
	const uint64_t argument_count = 1;
	struct fxt *fxt = fxt_of(timeline);

	define_string(fxt, STRING_OBJECT_NAME, name);
	put_header(fxt, RECORD_OBJECT, 3,
		   OBJECT_THREAD | STRING_OBJECT_NAME << 8 | argument_count << 24);
	put_word(fxt, track->tid);
	put_header(fxt, ARGUMENT_OBJECT_ID, 1, STRING_PROCESS_KEY);
	put_word(fxt, track->pid);
}

static void define_field_text(struct fxt *fxt, size_t index, const char *text)
{
	if (fxt->field_texts[index] && !strcmp(fxt->field_texts[index], text))
		return;
	free(fxt->field_texts[index]);
	fxt->field_texts[index] = luge_xstrdup(text);
	define_string(fxt, index, text);
}

/* Returns how many words the fields will take. */
static uint64_t define_fields(struct fxt *fxt, const struct luge_fields *fields)
{
	uint64_t words = fields->count;

	for (size_t i = 0; i < fields->count; i++) {
		define_field_text(fxt, STRING_FIRST_KEY + i, fields->items[i].key);
		if (fields->items[i].is_number)
			words++;
		else
			define_field_text(fxt, STRING_FIRST_VALUE + i, fields->items[i].text);
	}
	return words;
}

static void put_fields(struct fxt *fxt, const struct luge_fields *fields)
{
	for (uint64_t i = 0; i < fields->count; i++) {
		if (fields->items[i].is_number) {
			put_header(fxt, ARGUMENT_INTEGER, 1, STRING_FIRST_KEY + i);
			put_word(fxt, (uint64_t)fields->items[i].number);
		} else {
			put_header(fxt, ARGUMENT_STRING, 0,
				   (STRING_FIRST_KEY + i) | (STRING_FIRST_VALUE + i) << 16);
		}
	}
}

/* Both ends bind to the slice that has just begun. The name is the category too. */
static void write_flow(struct fxt *fxt, const struct luge_timeline_event *event, uint64_t thread)
{
	const uint64_t name = STRING_FLOW_NAME;

	put_header(fxt, RECORD_EVENT, 2,
		   (event->ends_flow ? EVENT_FLOW_END : EVENT_FLOW_BEGIN) | thread << 8 |
			   name << 16 | name << 32);
	put_word(fxt, event->ns);
	put_word(fxt, event->flow);
}

static void write_event(struct luge_timeline *timeline, const struct luge_timeline_event *event)
{
	static const unsigned kinds[] = {
		[LUGE_TIMELINE_INSTANT] = 0, [LUGE_TIMELINE_BEGIN] = 2, [LUGE_TIMELINE_END] = 3};
	struct fxt *fxt = fxt_of(timeline);
	const struct luge_label *label = event->label;
	uint64_t argument_count = event->fields->count;
	uint64_t argument_words = define_fields(fxt, event->fields);
	uint64_t thread = thread_index(fxt, event->track);
	uint64_t category = string_index(fxt, STRING_FIRST_MODULE, STRING_FIRST_NAME,
					 label->module_number, label->module);
	uint64_t name = string_index(fxt, STRING_FIRST_NAME, LAST_STRING_INDEX + 1, label->number,
				     label->name);

	put_header(fxt, RECORD_EVENT, 1 + argument_words,
		   kinds[event->phase] | argument_count << 4 | thread << 8 | category << 16 |
			   name << 32);
	put_word(fxt, event->ns);
	put_fields(fxt, event->fields);
	if (event->flow)
		write_flow(fxt, event, thread);
}

static void write_fxt(struct luge_export *export)
{
	struct fxt *fxt = luge_xcalloc(1, sizeof(*fxt));

	fxt->timeline = (struct luge_timeline){.process = write_process,
					       .track = write_track,
					       .event = write_event,
					       .origin_ns = export->origin_ns,
					       .viewer = "Perfetto",
					       .max_calls = LUGE_PERFETTO_MAX_CALLS,
					       .max_depth = LUGE_PERFETTO_MAX_DEPTH};
	fxt->out = export->out;
	put_word(fxt, MAGIC);
	put_header(fxt, RECORD_INITIALIZATION, 1, 0);
	put_word(fxt, LUGE_NS_PER_SECOND); /* ticks in a second */
	define_string(fxt, STRING_PROCESS_KEY, "process");
	define_string(fxt, STRING_FLOW_NAME, LUGE_FLOW_NAME);
	luge_timeline_walk(&fxt->timeline, export->session);
	for (size_t i = 0; i < LUGE_COUNT_OF(fxt->field_texts); i++)
		free(fxt->field_texts[i]);
	free(fxt);
}

const struct luge_exporter luge_fxt_exporter = {
	.name = "fxt",
	.summary = "a timeline in Fuchsia's trace format, which Perfetto opens",
	.write = write_fxt,
};
