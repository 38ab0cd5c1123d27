#include "lib/trace/object_records.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/trace/objects.h"

/* Returns NULL when out of memory. */
static struct luge_object_build *build_of(struct luge_tracefile *trace, uint64_t key)
{
	if (!trace->objects) {
		trace->objects = calloc(1, sizeof(*trace->objects));
		if (!trace->objects)
			return NULL;
		trace->objects->builds_by_key.allocator = &luge_libc_allocator;
	}
	return luge_objects_build(trace->objects, key);
}

int luge_objects_parse(struct luge_loader *loader, struct luge_input *input)
{
	struct luge_loaded_object object;
	const char *path;

	luge_input_copy(input, &object.record, sizeof(object.record));
	path = luge_input_text(input);
	if (input->failed || object.record.build_id_bytes > sizeof(object.record.build_id))
		return -EBADMSG;
	object.path = strdup(path);
	if (object.path && build_of(loader->trace, object.record.build_key) &&
	    !LUGE_APPEND(&loader->trace->objects->loads, object))
		return 0;
	free(object.path);
	return -ENOMEM;
}

static int add_symbols(struct luge_object_build *build, struct luge_input input)
{
	size_t count_before = build->symbols.count;

	while (input.size) {
		struct luge_object_symbol symbol;

		symbol.address = luge_input_varint(&input);
		symbol.bytes = luge_input_varint(&input);
		symbol.name = luge_input_text(&input);
		if (input.failed || !*symbol.name || strlen(symbol.name) > LUGE_NAME_MAX_BYTES) {
			build->symbols.count = count_before;
			return -EBADMSG;
		}
		if (LUGE_APPEND(&build->symbols, symbol) < 0)
			return -ENOMEM;
	}
	return 0;
}

int luge_objects_parse_symbols(struct luge_loader *loader, struct luge_input *input)
{
	struct luge_object_build *build = NULL;
	struct luge_symbols_record record;
	size_t bytes;
	char *block;
	int error;

	luge_input_copy(input, &record, sizeof(record));
	error = luge_loader_unpack_names(loader, input, &block, &bytes);
	if (!error) {
		build = build_of(loader->trace, record.build_key);
		error = build ? LUGE_APPEND(&loader->trace->objects->blocks, block) : -ENOMEM;
	}
	if (error) {
		free(block);
		return error;
	}
	return add_symbols(build,
			   (struct luge_input){.data = (const uint8_t *)block, .size = bytes});
}

void luge_objects_make_even(struct luge_tracefile *trace)
{
	uint64_t ticks = 0;

	for (size_t i = 0; trace->objects && i < trace->objects->loads.count; i++) {
		struct luge_object_record *record = &trace->objects->loads.items[i].record;

		record->ticks = ticks = luge_timebase_after(&trace->timebase, record->ticks, ticks);
	}
}
