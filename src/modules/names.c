#include "modules/names.h"

#include "names/aliases.h"
#include "trace/metadata.h"

/* Describes functions from `index` on, until a chunk is full. Returns the next index. */
static size_t describe_functions(const struct luge_functions *table, size_t index,
				 struct luge_bytes *names)
{
	uint64_t address = 0;

	names->size = 0;
	for (; index < table->count && names->size < LUGE_NAMES_CHUNK_BYTES; index++) {
		const struct luge_function *function = &table->functions[index];
		const char *symbol = function->symbol ? function->symbol : "";

		luge_bytes_put_varint(names, function->address - address);
		luge_bytes_put_varint(names, function->flags | (uint32_t)function->unit
								       << LUGE_FUNCTION_UNIT_SHIFT);
		luge_aliases_write(names, symbol, function->flags & LUGE_FUNCTION_ALIASED);
		address = function->address;
	}
	return index;
}

void luge_names_record(const struct luge_functions *table, uint32_t first_function,
		       struct luge_packer *packer)
{
	struct luge_bytes names = {.allocator = table->allocator};

	for (size_t index = 0, next; index < table->count; index = next) {
		struct luge_functions_record record = {first_function + (uint32_t)index, 0};

		next = describe_functions(table, index, &names);
		record.function_count = (uint32_t)(next - index);
		if (!luge_metadata_add_names(LUGE_CHUNK_FUNCTIONS, &record, sizeof(record), &names,
					     packer))
			break;
	}
	luge_bytes_release(&names);
}
