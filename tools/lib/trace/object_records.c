#include "lib/trace/object_records.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/trace/objects.h"

static struct luge_objects *objects_of(struct luge_tracefile *trace)
{
	if (!trace->objects) {
		trace->objects = luge_xcalloc(1, sizeof(*trace->objects));
		trace->objects->builds_by_key.allocator = &luge_libc_allocator;
	}
	return trace->objects;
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
	*LUGE_PUSH(&objects->loads) = (struct luge_loaded_object){record, luge_xstrdup(path)};
	return 0;
}

static int add_symbols(struct luge_object_build *build, struct luge_input input)
{
	size_t count_before = build->symbols.count;

	while (input.size) {
		struct luge_object_symbol *symbol = LUGE_PUSH(&build->symbols);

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
	char *block = luge_check_alloc(malloc(LUGE_NAMES_MAX_BYTES));
	struct luge_symbols_record record;
	size_t bytes = 0;

	luge_input_copy(input, &record, sizeof(record));
	if (luge_unpacker_block(loader->unpacker, input, block, LUGE_NAMES_MAX_BYTES, &bytes) < 0) {
		free(block);
		return -EBADMSG;
	}
	block = luge_check_alloc(realloc(block, bytes + 1));
	*LUGE_PUSH(&objects->blocks) = block;
	loader->names_bytes += bytes;
	if (loader->names_bytes > LUGE_ALL_NAMES_MAX_BYTES)
		return -EFBIG;
	return add_symbols(luge_objects_build(objects, record.build_key),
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
