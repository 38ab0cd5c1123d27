#include "lib/recording/places.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/trace/objects.h"
#include "lib/util/sorted.h"
#include "names/names.h"

/* What a place's text keeps of the two names, so that the rest always fits. */
enum {
	FILE_NAME_BYTES = 255,
	FUNCTION_NAME_BYTES = LUGE_PLACE_BYTES - FILE_NAME_BYTES - 32,
};

/* Of the names for one address, the last is the one that people write: puts, not _IO_puts. */
static int by_address(const void *left, const void *right)
{
	const struct luge_object_symbol *a = left, *b = right;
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

/*
 * The symbol must cover the address: in a stripped library, the nearest one is some other function.
 */
static const struct luge_object_symbol *find_symbol(struct luge_object_build *build,
						    uint64_t address)
{
	const struct luge_object_symbol *symbols = build->symbols.items;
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

/*
 * The object last loaded there by `at_ns`. Failing that the first, since the agent can notice a
 * load late.
 */
static const struct luge_loaded_object *find_object(const struct luge_tracefile *trace,
						    uint64_t address, uint64_t at_ns)
{
	const struct luge_objects *objects = trace->objects;
	const struct luge_loaded_object *found = NULL;

	for (size_t i = 0; objects && i < objects->loads.count; i++) {
		const struct luge_object_record *record = &objects->loads.items[i].record;

		if (address - record->address < record->bytes &&
		    (!found || luge_tracefile_ns(trace, record->ticks, record->ticks) <= at_ns))
			found = &objects->loads.items[i];
	}
	return found;
}

struct luge_place luge_place_find(const struct luge_recording *recording,
				  const struct luge_tracefile *trace, uint64_t address,
				  uint64_t at_ns)
{
	uint64_t trace_ns = at_ns - LUGE_MIN(at_ns, luge_recording_start_of(recording, trace));
	/* A call that never returns can be the last instruction of its function. */
	const struct luge_loaded_object *object = find_object(trace, address - 1, trace_ns);
	struct luge_place place = {.address = address};
	const struct luge_object_symbol *symbol;

	if (!object)
		return place;
	place.object = &object->record;
	place.path = object->path;
	place.address -= object->record.load_bias;
	symbol = find_symbol(luge_objects_build(trace->objects, object->record.build_key),
			     place.address - 1);
	if (symbol) {
		place.symbol = symbol->name;
		place.offset = place.address - symbol->address;
	}
	return place;
}

/* An offset counts from the symbol, so a clone of a C function keeps its suffix. */
static const char *name_at(const char *symbol, struct luge_bytes *buffer)
{
	return symbol[0] == '_' ? luge_name_of(symbol, LUGE_NAME_SHORT, buffer).text : symbol;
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
		snprintf(text, LUGE_PLACE_BYTES, "%.*s+0x%" PRIx64 " (%.*s)", FUNCTION_NAME_BYTES,
			 name_at(place->symbol, &name), place->offset, FILE_NAME_BYTES,
			 basename(place->path));
	}
	luge_bytes_release(&name);
	return text;
}
