#include "lib/write/metadata.h"

#include <stdlib.h>
#include <string.h>

#include "lib/util/human.h"
#include "lib/write/chunks.h"
#include "names/aliases.h"

/* With the longest name after it, a chunk is still within the format's limit. */
#define NAMES_CHUNK_BYTES (LUGE_NAMES_MAX_BYTES / 4)

/* Returns the first. */
static uint32_t take_ids(struct luge_merged_metadata *metadata, uint32_t count)
{
	size_t first = metadata->functions.count;

	if (count > LUGE_FIRST_LIBCALL - first)
		luge_fail(LUGE_EXIT_FAILURE,
			  "one file can have %s functions, and these have more; merge fewer builds",
			  luge_human_count(LUGE_FIRST_LIBCALL).text);
	metadata->functions.count += count;
	LUGE_RESERVE(&metadata->functions, metadata->functions.count);
	return (uint32_t)first;
}

void luge_merged_metadata_init(struct luge_merged_metadata *metadata)
{
	*metadata = (struct luge_merged_metadata){.first_ids.allocator = &luge_libc_allocator,
						  .has_muted_call.allocator = &luge_libc_allocator,
						  .ids.allocator = &luge_libc_allocator};
	take_ids(metadata, 1); /* no function has the id 0 */
}

void luge_merged_metadata_release(struct luge_merged_metadata *metadata)
{
	free(metadata->modules.items);
	free(metadata->functions.items);
	free(metadata->muted_calls.items);
	luge_map_release(&metadata->has_muted_call);
	luge_map_release(&metadata->first_ids);
	luge_map_release(&metadata->ids);
}

static uint32_t *new_id_of(struct luge_merged_metadata *metadata, uint32_t id)
{
	return luge_check_alloc(luge_map_insert(&metadata->ids, id));
}

/* The functions count too, since a build need not have an id. */
static uint64_t key_of(const struct luge_tracefile *trace,
		       const struct luge_tracefile_module *module)
{
	const struct luge_module_record *record = &module->record;
	uint64_t key = luge_hash_bytes(0, module->path, strlen(module->path) + 1);

	key = luge_hash_bytes(key, &record->function_count, sizeof(record->function_count));
	key = luge_hash_bytes(key, record->build_id, record->build_id_bytes);
	for (uint32_t n = 0; n < record->function_count; n++) {
		const struct luge_tracefile_function *function =
			luge_tracefile_function(trace, record->first_function + n);

		if (!function)
			continue;
		key = luge_hash_bytes(key, &function->address, sizeof(function->address));
		key = luge_hash_bytes(key, function->symbol, strlen(function->symbol) + 1);
	}
	return key;
}

/* A function could be counted if any process could count it. */
static uint32_t joined_flags(const struct luge_merged_function *merged, uint32_t flags)
{
	if (!merged->known)
		return flags;
	return (merged->flags & flags) | ((merged->flags | flags) & LUGE_FUNCTION_SELECTED);
}

static void add_module(struct luge_merged_metadata *metadata, const struct luge_tracefile *trace,
		       const struct luge_tracefile_module *module)
{
	uint32_t *first =
		luge_check_alloc(luge_map_insert(&metadata->first_ids, key_of(trace, module)));
	uint32_t implied_flags =
		metadata->has_samples && !trace->sample_period_ns ? LUGE_FUNCTION_TIMED : 0;

	if (!*first) {
		struct luge_tracefile_module *added = LUGE_PUSH(&metadata->modules);

		*added = *module;
		*first = take_ids(metadata, module->record.function_count);
		added->record.first_function = *first;
		added->record.load_bias = 0;
	}
	for (uint32_t n = 0; n < module->record.function_count; n++) {
		uint32_t id = module->record.first_function + n;
		const struct luge_tracefile_function *function = luge_tracefile_function(trace, id);
		struct luge_merged_function *merged = &metadata->functions.items[*first + n];

		if (!function)
			continue;
		*merged = (struct luge_merged_function){
			function, joined_flags(merged, function->flags | implied_flags),
			merged->disabled_by | function->disabled_by};
		*new_id_of(metadata, id) = *first + n;
	}
}

static void add_muted_call(struct luge_merged_metadata *metadata, struct luge_muted_call old)
{
	struct luge_muted_call call = {luge_merged_metadata_id(metadata, old.caller),
				       luge_merged_metadata_id(metadata, old.function)};
	uint32_t *is_known = luge_check_alloc(luge_map_insert(
		&metadata->has_muted_call, (uint64_t)call.caller << 32 | call.function));

	if (!*is_known)
		*LUGE_PUSH(&metadata->muted_calls) = call;
	*is_known = true;
}

void luge_merged_metadata_add(struct luge_merged_metadata *metadata,
			      const struct luge_tracefile *trace)
{
	luge_map_release(&metadata->ids);
	metadata->latest = trace;
	for (size_t i = 0; i < trace->modules.count; i++)
		add_module(metadata, trace, &trace->modules.items[i]);
	for (size_t i = 0; i < trace->muted_calls.count; i++)
		add_muted_call(metadata, trace->muted_calls.items[i]);
}

/* A function whose module or name is lost gets an id of its own. */
uint32_t luge_merged_metadata_id(struct luge_merged_metadata *metadata, uint32_t id)
{
	uint32_t *new_id;

	if (luge_tracefile_libcall(metadata->latest, id))
		return id;
	new_id = new_id_of(metadata, id);
	if (!*new_id) {
		*new_id = take_ids(metadata, 1);
		metadata->functions.items[*new_id].known =
			luge_tracefile_function(metadata->latest, id);
	}
	return *new_id;
}

/* Writes one chunk of the functions from `first` on, which has a name. Returns the next id. */
static uint32_t put_names(const struct luge_merged_metadata *metadata, uint32_t first, uint32_t end,
			  struct luge_packer *packer, struct luge_bytes *out)
{
	const struct luge_merged_function *functions = metadata->functions.items;
	struct luge_bytes names = {.allocator = &luge_libc_allocator};
	uint64_t address = 0;
	uint32_t id = first;
	uint8_t *block;

	for (; id < end && functions[id].known && names.size < NAMES_CHUNK_BYTES; id++) {
		luge_bytes_put_varint(&names, functions[id].known->address - address);
		luge_bytes_put_varint(&names, functions[id].flags);
		luge_aliases_write(&names, functions[id].known->symbol,
				   functions[id].flags & LUGE_FUNCTION_ALIASED);
		address = functions[id].known->address;
	}
	block = luge_check_alloc(names.failed ? NULL : malloc(LUGE_BLOCK_BOUND(names.size)));
	luge_put_chunk(out, LUGE_CHUNK_FUNCTIONS,
		       &(struct luge_functions_record){first, id - first},
		       sizeof(struct luge_functions_record), block,
		       (size_t)(luge_packer_block(packer, block, names.data, names.size) - block));
	free(block);
	luge_bytes_release(&names);
	return id;
}

static void put_range(const struct luge_merged_metadata *metadata, uint32_t id, uint32_t end,
		      struct luge_packer *packer, struct luge_bytes *out)
{
	while (id < end)
		id = metadata->functions.items[id].known ? put_names(metadata, id, end, packer, out)
							 : id + 1;
}

/* A summed file has no times, so its patch changes only say that a function was disabled. */
static void put_disabled(const struct luge_merged_metadata *metadata,
			 enum luge_disabled_reason disabled_by, enum luge_change_reason reason,
			 struct luge_bytes *out)
{
	struct luge_patch_change record = {.reason = reason};

	for (uint32_t id = 0; id <= metadata->functions.count; id++) {
		if (id < metadata->functions.count &&
		    metadata->functions.items[id].disabled_by & disabled_by) {
			record.function_count++;
			continue;
		}
		if (record.function_count)
			luge_put_chunk(out, LUGE_CHUNK_PATCH_CHANGE, &record, sizeof(record), "",
				       0);
		record.first_function = id + 1;
		record.function_count = 0;
	}
}

void luge_merged_metadata_put(const struct luge_merged_metadata *metadata, struct luge_bytes *out)
{
	struct luge_packer *packer = luge_packer_new();
	uint32_t end = 0;

	/* The ids between two modules belong to functions whose module is lost. */
	for (size_t i = 0; i < metadata->modules.count; i++) {
		const struct luge_tracefile_module *module = &metadata->modules.items[i];

		put_range(metadata, end, module->record.first_function, packer, out);
		luge_put_chunk(out, LUGE_CHUNK_MODULE, &module->record, sizeof(module->record),
			       module->path, strlen(module->path) + 1);
		end = module->record.first_function + module->record.function_count;
		put_range(metadata, module->record.first_function, end, packer, out);
	}
	put_range(metadata, end, (uint32_t)metadata->functions.count, packer, out);
	put_disabled(metadata, LUGE_DISABLED_UNPATCHED, LUGE_CHANGE_UNPATCHED, out);
	put_disabled(metadata, LUGE_DISABLED_MUTED, LUGE_CHANGE_MUTED, out);
	for (size_t i = 0; i < metadata->muted_calls.count; i++)
		luge_put_chunk(out, LUGE_CHUNK_MUTED_CALLS, &metadata->muted_calls.items[i],
			       sizeof(struct luge_muted_call), "", 0);
	free(packer);
}
