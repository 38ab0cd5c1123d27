#include "lib/trace/objects.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/trace/loader.h"
#include "lib/util/sorted.h"
#include "options/demangle.h"

/* What a place's text keeps of the two names, so that the rest always fits. */
enum {
	FILE_NAME_BYTES = 255,
	FUNCTION_NAME_BYTES = LUGE_PLACE_BYTES - FILE_NAME_BYTES - 32,
};

struct symbol {
	uint64_t address;
	uint64_t bytes;
	const char *name;
};

struct build {
	LUGE_ARRAY(struct symbol) symbols;
	bool is_sorted;
};

struct object {
	struct luge_object_record record;
	char *path;
};

struct luge_objects {
	LUGE_ARRAY(struct object) loads; /* in the order of loading */
	LUGE_ARRAY(struct build) builds;
	struct luge_map builds_by_key; /* to the index plus one */
	LUGE_ARRAY(char *) blocks;     /* what the symbols' names point into */
};

static struct luge_objects *objects_of(struct luge_trace *trace)
{
	if (!trace->objects) {
		trace->objects = luge_new(1, sizeof(*trace->objects));
		trace->objects->builds_by_key.allocator = &luge_libc_allocator;
	}
	return trace->objects;
}

static struct build *build_of(struct luge_objects *objects, uint64_t key)
{
	uint32_t *number = luge_need(luge_map_insert(&objects->builds_by_key, key));

	if (!*number) {
		*LUGE_PUSH(&objects->builds) = (struct build){0};
		*number = (uint32_t)objects->builds.count;
	}
	return &objects->builds.items[*number - 1];
}

int luge_objects_parse(struct luge_loader *loader, struct luge_input *input)
{
	struct luge_objects *objects = objects_of(loader->trace);
	struct luge_object_record record;
	const char *path;

	luge_input_copy(input, &record, sizeof(record));
	path = luge_input_text(input);
	if (input->failed || record.build_id_bytes > sizeof(record.build_id))
		return -EBADMSG;
	*LUGE_PUSH(&objects->loads) = (struct object){record, luge_copy(path)};
	return 0;
}

static int add_symbols(struct build *build, struct luge_input input)
{
	size_t count_before = build->symbols.count;

	while (input.size) {
		struct symbol *symbol = LUGE_PUSH(&build->symbols);

		symbol->address = luge_input_varint(&input);
		symbol->bytes = luge_input_varint(&input);
		symbol->name = luge_input_text(&input);
		if (input.failed || !*symbol->name || strlen(symbol->name) > LUGE_NAME_MAX_BYTES) {
			build->symbols.count = count_before;
			return -EBADMSG;
		}
	}
	return 0;
}

int luge_objects_parse_symbols(struct luge_loader *loader, struct luge_input *input)
{
	struct luge_objects *objects = objects_of(loader->trace);
	char *block = luge_need(malloc(LUGE_NAMES_MAX_BYTES));
	struct luge_symbols_record record;
	size_t bytes = 0;

	luge_input_copy(input, &record, sizeof(record));
	if (luge_unpacker_block(loader->unpacker, input, block, LUGE_NAMES_MAX_BYTES, &bytes) < 0) {
		free(block);
		return -EBADMSG;
	}
	block = luge_need(realloc(block, bytes + 1));
	*LUGE_PUSH(&objects->blocks) = block;
	loader->names_bytes += bytes;
	if (loader->names_bytes > LUGE_ALL_NAMES_MAX_BYTES)
		return -EFBIG;
	return add_symbols(build_of(objects, record.build_key),
			   (struct luge_input){.data = (const uint8_t *)block, .size = bytes});
}

void luge_objects_make_even(struct luge_trace *trace)
{
	uint64_t ticks = 0;

	for (size_t i = 0; trace->objects && i < trace->objects->loads.count; i++) {
		struct luge_object_record *record = &trace->objects->loads.items[i].record;

		record->ticks = ticks = luge_timebase_after(&trace->timebase, record->ticks, ticks);
	}
}

void luge_objects_destroy(struct luge_objects *objects)
{
	if (!objects)
		return;
	for (size_t i = 0; i < objects->loads.count; i++)
		free(objects->loads.items[i].path);
	for (size_t i = 0; i < objects->builds.count; i++)
		free(objects->builds.items[i].symbols.items);
	for (size_t i = 0; i < objects->blocks.count; i++)
		free(objects->blocks.items[i]);
	free(objects->loads.items);
	free(objects->builds.items);
	free((void *)objects->blocks.items);
	luge_map_release(&objects->builds_by_key);
	free(objects);
}

/* Of the names for one address, the last is the one that people write: puts, not _IO_puts. */
static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	size_t a_underscores, b_underscores;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	if (a->bytes != b->bytes)
		return a->bytes < b->bytes ? -1 : 1;
	a_underscores = strspn(a->name, "_");
	b_underscores = strspn(b->name, "_");
	if (a_underscores != b_underscores)
		return a_underscores > b_underscores ? -1 : 1;
	return strcmp(b->name, a->name);
}

/* Never merely the nearest: in a stripped library, that is some other function. */
static const struct symbol *find_symbol(struct build *build, uint64_t address)
{
	const struct symbol *symbols = build->symbols.items;
	size_t begun;

	if (!symbols)
		return NULL;
	if (!build->is_sorted)
		qsort(build->symbols.items, build->symbols.count, sizeof(*symbols), by_address);
	build->is_sorted = true;
	begun = LUGE_COUNT_UP_TO(&build->symbols, address, address);
	if (begun && address - symbols[begun - 1].address < symbols[begun - 1].bytes)
		return &symbols[begun - 1];
	return NULL;
}

/* The latest load by that time. Failing that the first, since the agent can notice one late. */
static const struct object *find_object(const struct luge_trace *trace, uint64_t address,
					uint64_t at_ns)
{
	const struct luge_objects *objects = trace->objects;
	const struct object *found = NULL;

	for (size_t i = 0; objects && i < objects->loads.count; i++) {
		const struct luge_object_record *record = &objects->loads.items[i].record;

		if (address - record->address < record->bytes &&
		    (!found || luge_trace_ns(trace, record->ticks, record->ticks) <= at_ns))
			found = &objects->loads.items[i];
	}
	return found;
}

struct luge_place luge_place_find(const struct luge_recording *recording,
				  const struct luge_trace *trace, uint64_t address, uint64_t at_ns)
{
	uint64_t trace_ns = at_ns - LUGE_MIN(at_ns, luge_recording_start_of(recording, trace));
	/* A call that never returns can be the last instruction of its function. */
	const struct object *object = find_object(trace, address - 1, trace_ns);
	struct luge_place place = {.address = address};
	const struct symbol *symbol;

	if (!object)
		return place;
	place.object = &object->record;
	place.path = object->path;
	place.address -= object->record.load_bias;
	symbol = find_symbol(build_of(trace->objects, object->record.build_key), place.address - 1);
	if (symbol) {
		place.symbol = symbol->name;
		place.offset = place.address - symbol->address;
	}
	return place;
}

const char *luge_place_text(const struct luge_place *place, char text[LUGE_PLACE_BYTES])
{
	struct luge_bytes name = {.allocator = &luge_libc_allocator};

	if (!place->object) {
		snprintf(text, LUGE_PLACE_BYTES, "0x%" PRIx64, place->address);
	} else if (!place->symbol) {
		snprintf(text, LUGE_PLACE_BYTES, "%.*s+0x%" PRIx64, FILE_NAME_BYTES,
			 basename(place->path), place->address);
	} else {
		bool is_mangled = luge_demangle(place->symbol, LUGE_DEMANGLE_NAME, &name);

		snprintf(text, LUGE_PLACE_BYTES, "%.*s+0x%" PRIx64 " (%.*s)", FUNCTION_NAME_BYTES,
			 is_mangled ? (const char *)name.data : place->symbol, place->offset,
			 FILE_NAME_BYTES, basename(place->path));
	}
	luge_bytes_release(&name);
	return text;
}
