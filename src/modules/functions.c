#include "modules/functions.h"

#include <errno.h>

#include "base/map.h"
#include "format/names.h"

enum {
	USUAL_SLEDS_PER_FUNCTION = 2,
};

/* Folded functions are in the map twice, and must still have one index. */
static int find_or_add_function(struct luge_functions *table, struct luge_map *by_address,
				uint64_t address, uint32_t *index)
{
	uint32_t *number;

	*index = table->sled_count ? table->sleds[table->sled_count - 1].function : 0;
	if (table->sled_count && table->functions[*index].address == address)
		return 0;
	number = luge_map_insert(by_address, address);
	if (!number || luge_reserve(table->allocator, (void *)&table->functions, &table->capacity,
				    table->count + 1, sizeof(*table->functions)) < 0)
		return -ENOMEM;
	if (!*number) {
		table->functions[table->count++] =
			(struct luge_function){.address = address, .flags = LUGE_FUNCTION_NO_ENTRY};
		*number = (uint32_t)table->count;
	}
	*index = *number - 1;
	return 0;
}

static int add_sled(struct luge_functions *table, struct luge_map *by_address,
		    const struct luge_image *image, const struct luge_sled_entry *entry)
{
	const uint8_t *code =
		luge_image_bytes(image, entry->sled, luge_sled_size(entry->kind), PF_X);
	struct luge_sled sled = {.address = entry->sled,
				 .kind = (uint8_t)entry->kind,
				 .state = (uint8_t)luge_sled_inspect(code, entry->kind)};
	struct luge_function *function;

	if (sled.kind == LUGE_SLED_EXIT &&
	    luge_image_bytes(image, entry->sled, luge_sled_size(entry->kind) + 4, PF_X) &&
	    luge_sled_precedes_jump(code))
		sled.kind = LUGE_SLED_TAIL;
	if (find_or_add_function(table, by_address, entry->function, &sled.function) < 0)
		return -ENOMEM;
	table->sleds[table->sled_count++] = sled;
	table->unexpected_sleds += sled.state == LUGE_SLED_UNEXPECTED;
	table->foreign_sleds += sled.state == LUGE_SLED_FOREIGN;

	function = &table->functions[sled.function];
	if (sled.state == LUGE_SLED_IDLE && luge_sled_is_entry(entry->kind))
		function->flags &= (uint8_t)~LUGE_FUNCTION_NO_ENTRY;
	if (sled.state != LUGE_SLED_IDLE && luge_sled_is_exit(entry->kind))
		function->flags |= LUGE_FUNCTION_NO_EXIT;
	return 0;
}

static int add_sleds(struct luge_functions *table, struct luge_map *by_address,
		     const struct luge_image *image, struct luge_range map)
{
	size_t count = (size_t)(map.bytes / LUGE_SLED_ENTRY_BYTES);

	if (!luge_image_bytes(image, map.address, map.bytes, 0))
		return 0;
	if (luge_reserve(table->allocator, (void *)&table->sleds, &table->sled_capacity, count,
			 sizeof(*table->sleds)) < 0 ||
	    luge_reserve(table->allocator, (void *)&table->functions, &table->capacity,
			 count / USUAL_SLEDS_PER_FUNCTION, sizeof(*table->functions)) < 0 ||
	    !luge_map_reserve(by_address, count / USUAL_SLEDS_PER_FUNCTION))
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		struct luge_sled_entry entry;

		if (!luge_sled_map_read(image, map.address + i * LUGE_SLED_ENTRY_BYTES, &entry))
			table->unexpected_sleds++;
		else if (add_sled(table, by_address, image, &entry) < 0)
			return -ENOMEM;
	}
	return 0;
}

/* Of several names for one function, the first global one is kept, or else the first. */
static void add_names(struct luge_functions *table, const struct luge_map *by_address,
		      const struct luge_symbols *symbols)
{
	for (size_t i = 0; i < symbols->count; i++) {
		struct luge_function *function;
		struct luge_symbol symbol;
		const uint32_t *number;

		if (!luge_symbols_function(symbols, i, &symbol))
			continue;
		number = luge_map_find(by_address, symbol.address);
		if (!number)
			continue;
		function = &table->functions[*number - 1];
		if (!function->symbol ||
		    (symbol.binding == STB_GLOBAL && function->binding != STB_GLOBAL)) {
			function->symbol = symbol.name;
			function->binding = (uint8_t)symbol.binding;
		}
	}
}

int luge_functions_read(struct luge_functions *table, struct luge_allocator *allocator,
			const struct luge_image *image, const struct luge_elf_file *file)
{
	struct luge_map by_address = {.allocator = allocator}; /* to the index plus one */
	struct luge_range map =
		file && file->has_sections ? file->sled_map : luge_sled_map_search(image);
	int error;

	*table = (struct luge_functions){.allocator = allocator, .map = map};
	error = add_sleds(table, &by_address, image, map);
	if (!error && table->count) {
		struct luge_symbols symbols =
			file && file->symbols.count ? file->symbols : luge_symbols_dynamic(image);

		add_names(table, &by_address, &symbols);
	}
	luge_map_release(&by_address);
	return error;
}

void luge_functions_release(struct luge_functions *table)
{
	luge_release(table->allocator, table->functions,
		     table->capacity * sizeof(*table->functions));
	luge_release(table->allocator, table->sleds, table->sled_capacity * sizeof(*table->sleds));
	*table = (struct luge_functions){.allocator = table->allocator};
}

bool luge_function_matches(const struct luge_function *function, struct luge_filter *filter,
			   const char *module_path)
{
	struct luge_stand_in stand_in;
	const char *name = function->symbol
				   ? function->symbol
				   : luge_stand_in_name(&stand_in, module_path, function->address);

	return luge_filter_selects(filter, name, module_path);
}

void luge_functions_select(struct luge_functions *table, struct luge_filter *filter,
			   const char *module_path)
{
	for (size_t i = 0; i < table->count; i++) {
		struct luge_function *function = &table->functions[i];

		function->flags &= (uint8_t)~LUGE_FUNCTION_SELECTED;
		if (luge_function_matches(function, filter, module_path))
			function->flags |= LUGE_FUNCTION_SELECTED;
	}
}
