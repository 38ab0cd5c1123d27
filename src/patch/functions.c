#include "patch/functions.h"

#include <errno.h>

#include "base/macros.h"
#include "names/aliases.h"

enum {
	USUAL_SLEDS_PER_FUNCTION = 2,
	/* The functions in 2^CHAIN_CODE_BITS bytes share a chain. With sleds, few fit. */
	CHAIN_CODE_BITS = 6,
	/* The chains for 2^NEIGHBOURHOOD_BITS bytes of code are adjacent in the table. */
	NEIGHBOURHOOD_BITS = 14,
};

/*
 * A hash table of chains, whose links are function indexes plus one. Sleds and most symbols come in
 * the order of their code, so it keeps neighbours together: a struct luge_map would miss the cache
 * for each, which is a quarter of a large program's start-up.
 */
struct by_address {
	uint32_t *heads; /* 2^bits of them, and then `links` in the same block */
	uint32_t *links; /* one for each function */
	unsigned bits;
	size_t bytes;
};

static bool make_index(struct by_address *index, struct luge_allocator *allocator,
		       size_t sled_count)
{
	for (index->bits = 1; (size_t)1 << index->bits < sled_count / USUAL_SLEDS_PER_FUNCTION;)
		index->bits++;
	index->bytes = (((size_t)1 << index->bits) + sled_count) * sizeof(uint32_t);
	index->heads = luge_allocate(allocator, index->bytes);
	if (index->heads)
		index->links = index->heads + ((size_t)1 << index->bits);
	return index->heads;
}

/* The link to the function at this address, or else the zero link where it belongs. */
static uint32_t *link_to(const struct luge_functions *table, const struct by_address *index,
			 uint64_t address)
{
	uint64_t chain = luge_hash(address >> NEIGHBOURHOOD_BITS, index->bits) +
			 (address >> CHAIN_CODE_BITS);
	uint32_t *link = &index->heads[chain & (((size_t)1 << index->bits) - 1)];

	while (*link && table->functions[*link - 1].address != address)
		link = &index->links[*link - 1];
	return link;
}

/* Identical code folding lists a function in the map twice, and it must still get one index. */
static int find_or_add_function(struct luge_functions *table, const struct by_address *by_address,
				uint64_t address, uint32_t *index)
{
	uint32_t *link = link_to(table, by_address, address);

	if (!*link) {
		if (luge_reserve(table->allocator, (void *)&table->functions, &table->capacity,
				 table->count + 1, sizeof(*table->functions)) < 0)
			return -ENOMEM;
		table->functions[table->count++] =
			(struct luge_function){.address = address, .flags = LUGE_FUNCTION_NO_ENTRY};
		*link = (uint32_t)table->count;
	}
	*index = *link - 1;
	return 0;
}

static int add_sled(struct luge_functions *table, const struct by_address *by_address,
		    const struct luge_image *image, const struct luge_sled_entry *entry)
{
	struct luge_sled sled = {.address = entry->sled,
				 .kind = (uint8_t)entry->kind,
				 .is_listed_as_exit = entry->kind == LUGE_SLED_EXIT,
				 .state = (uint8_t)luge_sled_inspect(entry->code, entry->kind)};
	struct luge_function *function;

	if (sled.kind == LUGE_SLED_EXIT &&
	    luge_image_bytes(image, entry->sled, luge_sled_size(entry->kind) + 4, PF_X) &&
	    luge_sled_precedes_jump(entry->code))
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

static int add_sleds(struct luge_functions *table, struct by_address *by_address,
		     const struct luge_image *image, struct luge_range map)
{
	size_t count = (size_t)(map.bytes / LUGE_SLED_ENTRY_BYTES);

	if (!luge_image_bytes(image, map.address, map.bytes, 0))
		return 0;
	if (luge_reserve(table->allocator, (void *)&table->sleds, &table->sled_capacity, count,
			 sizeof(*table->sleds)) < 0 ||
	    luge_reserve(table->allocator, (void *)&table->functions, &table->capacity,
			 count / USUAL_SLEDS_PER_FUNCTION, sizeof(*table->functions)) < 0 ||
	    !make_index(by_address, table->allocator, count))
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

/* Of several symbols for one function, the first global one is its own, or else the first. */
static int add_name(struct luge_functions *table, uint32_t index, struct luge_symbol symbol,
		    uint16_t unit, struct luge_aliases *aliases)
{
	struct luge_function *function = &table->functions[index];
	const char *alias = symbol.name;

	if (!function->symbol ||
	    (symbol.binding == STB_GLOBAL && function->binding != STB_GLOBAL)) {
		alias = function->symbol;
		function->symbol = symbol.name;
		function->binding = (uint8_t)symbol.binding;
		function->unit = symbol.binding == STB_LOCAL ? unit : 0;
	}
	return alias ? luge_aliases_add(aliases, index, alias) : 0;
}

static int gather_aliases(struct luge_functions *table, const struct luge_aliases *aliases)
{
	const char *list;

	for (uint32_t i = 0; i < table->count; i++) {
		if (luge_aliases_put(aliases, i, table->functions[i].symbol, &table->aliases))
			table->functions[i].flags |= LUGE_FUNCTION_ALIASED;
	}
	list = (const char *)table->aliases.data;
	for (size_t i = 0; i < table->count && !table->aliases.failed; i++) {
		if (!(table->functions[i].flags & LUGE_FUNCTION_ALIASED))
			continue;
		table->functions[i].symbol = list;
		list += luge_aliases_bytes(list);
	}
	return table->aliases.failed ? -ENOMEM : 0;
}

static int add_names(struct luge_functions *table, const struct by_address *by_address,
		     const struct luge_symbols *symbols)
{
	struct luge_aliases aliases = {.latest.allocator = table->allocator};
	uint16_t unit = 0;
	int error = 0;

	for (size_t i = 0; i < symbols->count && !error; i++) {
		struct luge_symbol symbol;
		uint32_t number;

		if (!luge_symbols_function(symbols, i, &symbol)) {
			unit = luge_symbols_is_file(symbols, i) ? unit % UINT16_MAX + 1 : unit;
			continue;
		}
		number = *link_to(table, by_address, symbol.address);
		if (number)
			error = add_name(table, number - 1, symbol, unit, &aliases);
	}
	if (!error && aliases.count)
		error = gather_aliases(table, &aliases);
	luge_aliases_release(&aliases);
	return error;
}

/*
 * BOLT emits a function without its sleds, and leaves the map as it was. The map then points into
 * the new code, or at a dead copy, whose symbol has gone to the new one. The functions that BOLT
 * has passed over are whole.
 */
static void drop_moved(struct luge_functions *table, bool has_all_symbols)
{
	for (size_t i = 0; has_all_symbols && i < table->sled_count; i++) {
		struct luge_sled *sled = &table->sleds[i];
		struct luge_function *function = &table->functions[sled->function];

		if (function->symbol || sled->state != LUGE_SLED_IDLE)
			continue;
		sled->state = LUGE_SLED_UNEXPECTED;
		table->unexpected_sleds++;
		function->flags |= LUGE_FUNCTION_NO_ENTRY;
	}
	table->has_moved_code = table->unexpected_sleds || !has_all_symbols;
}

int luge_functions_read(struct luge_functions *table, struct luge_allocator *allocator,
			const struct luge_image *image, const struct luge_elf_file *file)
{
	struct by_address by_address = {0};
	struct luge_range map =
		file && file->has_sections ? file->sled_map : luge_sled_map_search(image);
	int error;

	*table = (struct luge_functions){.allocator = allocator,
					 .map = map,
					 .aliases.allocator = allocator,
					 .has_narrow_event_types =
						 file && file->has_narrow_event_types};
	error = add_sleds(table, &by_address, image, map);
	if (!error && table->count) {
		struct luge_symbols symbols =
			file && file->symbols.count ? file->symbols : luge_symbols_dynamic(image);

		error = add_names(table, &by_address, &symbols);
	}
	if (!error && file && file->is_bolted)
		drop_moved(table, file->symbols.count);
	luge_release(allocator, by_address.heads, by_address.bytes);
	return error;
}

void luge_functions_release(struct luge_functions *table)
{
	luge_release(table->allocator, table->functions,
		     table->capacity * sizeof(*table->functions));
	luge_release(table->allocator, table->sleds, table->sled_capacity * sizeof(*table->sleds));
	luge_bytes_release(&table->aliases);
	*table = (struct luge_functions){.allocator = table->allocator};
}

int luge_functions_rename(struct luge_functions *table, const struct luge_symbols *symbols)
{
	struct by_address by_address = {0};
	int error;

	if (!make_index(&by_address, table->allocator, table->count * USUAL_SLEDS_PER_FUNCTION))
		return -ENOMEM;
	luge_bytes_release(&table->aliases);
	table->aliases.allocator = table->allocator;
	for (uint32_t i = 0; i < table->count; i++) {
		struct luge_function *function = &table->functions[i];
		uint32_t *link = link_to(table, &by_address, function->address);

		*link = *link ? *link : i + 1;
		function->symbol = NULL;
		function->flags &= (uint8_t)~LUGE_FUNCTION_ALIASED;
	}
	error = add_names(table, &by_address, symbols);
	luge_release(table->allocator, by_address.heads, by_address.bytes);
	return error;
}

struct luge_candidate luge_function_candidate(const struct luge_function *function,
					      const char *module_path,
					      struct luge_stand_in *stand_in)
{
	return (struct luge_candidate){
		.symbol = function->symbol
				  ? function->symbol
				  : luge_stand_in_name(stand_in, module_path, function->address),
		.has_aliases = function->flags & LUGE_FUNCTION_ALIASED,
		.module_path = module_path,
		.address = function->address,
	};
}

bool luge_function_matches(const struct luge_function *function, struct luge_name_filter *filter,
			   const char *module_path)
{
	struct luge_stand_in stand_in;
	struct luge_candidate candidate = luge_function_candidate(function, module_path, &stand_in);

	return luge_name_filter_selects(filter, &candidate);
}

void luge_functions_select(struct luge_functions *table, struct luge_name_filter *filter,
			   const char *module_path)
{
	for (size_t i = 0; i < table->count; i++) {
		struct luge_function *function = &table->functions[i];

		function->flags &= (uint8_t)~LUGE_FUNCTION_SELECTED;
		if (luge_function_matches(function, filter, module_path))
			function->flags |= LUGE_FUNCTION_SELECTED;
	}
}
