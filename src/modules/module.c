#include "modules/module.h"

#include <errno.h>
#include <string.h>

#include "base/map.h"
#include "clock/clock.h"
#include "config.h"
#include "log.h"
#include "patch/code_ranges.h"
#include "patch/decode.h"
#include "patch/guard.h"
#include "patch/writer.h"
#include "writers/catalog.h"

static uint32_t next_function = 1;
/* From a digest of a module to its first id, so that endless reloading cannot use the ids up. */
static struct luge_map earlier_loads;

static uint8_t *code_at(const struct luge_image *image, uint64_t address)
{
	return (uint8_t *)(uintptr_t)(image->load_bias + address);
}

static bool should_patch(const struct luge_functions *table, const struct luge_sled *sled)
{
	unsigned flags = table->functions[sled->function].flags;

	return sled->state == LUGE_SLED_IDLE && (flags & LUGE_FUNCTION_SELECTED) &&
	       !(flags & LUGE_FUNCTION_NO_ENTRY);
}

/* Covers all that the trace says about the functions. */
static uint64_t digest(const char *path, const struct luge_image *image,
		       const struct luge_functions *table)
{
	uint64_t hash = luge_hash_bytes(luge_image_fingerprint(image), path, strlen(path));

	for (size_t i = 0; i < table->count; i++) {
		const struct luge_function *function = &table->functions[i];

		hash = luge_hash(hash + function->address, 64) + function->flags;
		if (function->symbol)
			hash = luge_hash_bytes(hash, function->symbol, strlen(function->symbol));
	}
	return hash;
}

static void describe(const struct luge_module *module, const char *path,
		     const struct luge_image *image, const struct luge_functions *table,
		     uint32_t sleds_patched)
{
	struct luge_span build_id = luge_image_build_id(image);
	struct luge_module_record record = {
		.load_bias = image->load_bias,
		.first_function = module->first_function,
		.function_count = module->function_count,
		.sleds_patched = sleds_patched,
		.sleds_unexpected = table->unexpected_sleds,
		.sleds_foreign = table->foreign_sleds,
		.build_id_bytes = (uint32_t)LUGE_MIN(build_id.length, sizeof(record.build_id)),
	};

	memcpy(record.build_id, build_id.text, record.build_id_bytes);
	luge_catalog_add(LUGE_CHUNK_MODULE, &record, sizeof(record), path, strlen(path) + 1);
	luge_log(LUGE_LOG_INFO, "%s: %u functions, %u sleds patched", path, record.function_count,
		 sleds_patched);
	if (table->foreign_sleds)
		luge_catalog_warn(
			"%s: LLVM's XRay runtime has %u of its sleds, so those functions are not recorded; take patch_premain out of XRAY_OPTIONS",
			path, table->foreign_sleds);
	if (table->unexpected_sleds)
		luge_catalog_warn(
			"%s: %u sleds are not what the sled map promises and were left alone; remove any breakpoint or binary patch, or rebuild",
			path, table->unexpected_sleds);
}

static void patch_sleds(struct luge_module *module, const struct luge_image *image,
			const struct luge_functions *table, const struct luge_island *island,
			bool tails)
{
	for (size_t i = 0; i < table->sled_count; i++) {
		const struct luge_sled *sled = &table->sleds[i];
		uint8_t *code = code_at(image, sled->address);

		/* A folded function's sleds are listed twice, and are ours by the second time. */
		if ((sled->kind == LUGE_SLED_TAIL) != tails || !should_patch(table, sled) ||
		    luge_sled_inspect(code, sled->kind) != LUGE_SLED_IDLE)
			continue;
		luge_sled_patch(code, sled->kind, module->first_function + sled->function, island,
				tails ? luge_decode_route(code) : LUGE_ROUTE_CALL);
		module->witness = code;
		module->witness_kind = sled->kind;
	}
}

/* Returns the island, with the guard open; or NULL, having said why. */
static const struct luge_island *prepare(struct luge_guard *guard, const char *path,
					 const struct luge_image *image, uintptr_t low,
					 uintptr_t high)
{
	const struct luge_island *island = luge_island_near(low, high);
	int error = island ? luge_guard_open(guard, image) : 0;

	if (!island)
		luge_catalog_warn(
			"%s is not recorded: there is no free page near it for a jump island; raise the memory limit (ulimit -v)",
			path);
	else if (error)
		luge_catalog_warn(
			"%s is not recorded: its code cannot be made writable (%s); lift the policy against writable code, such as MemoryDenyWriteExecute or SELinux's execmod",
			path, luge_error_text(error));
	return error ? NULL : island;
}

static uint32_t count_sleds_to_patch(const struct luge_functions *table)
{
	uint32_t count = 0;

	for (size_t i = 0; i < table->sled_count; i++)
		count += should_patch(table, &table->sleds[i]);
	return count;
}

/* Returns 1 for new ids, 0 for those of an earlier load, or -ENOSPC. */
static int assign_ids(struct luge_module *module, uint64_t key, struct luge_allocator *allocator)
{
	uint32_t *first;

	earlier_loads.allocator = allocator;
	first = luge_map_insert(&earlier_loads, key);
	if (first && *first) {
		module->first_function = *first;
		return 0;
	}
	if (!first || module->function_count > LUGE_FUNCTION_ID_LIMIT - next_function)
		return -ENOSPC;
	module->first_function = *first = next_function;
	next_function += module->function_count;
	return 1;
}

void luge_module_adopt(struct luge_module *module, const char *path, const struct luge_image *image,
		       struct luge_functions *table, struct luge_packer *packer)
{
	struct luge_range code = luge_image_code(image);
	uintptr_t low = (uintptr_t)code_at(image, code.address);
	uintptr_t high = low + (uintptr_t)code.bytes;
	const struct luge_island *island = NULL;
	struct luge_guard guard;
	uint32_t sled_count;
	int is_new;

	*module = (struct luge_module){.map = table->map, .function_count = (uint32_t)table->count};
	luge_functions_select(table, &luge_config.filter, path);
	is_new = assign_ids(module, digest(path, image, table), table->allocator);
	if (is_new < 0) {
		luge_catalog_warn(
			"%s is not recorded: the process has loaded over %u instrumented functions; instrument fewer",
			path, LUGE_FUNCTION_ID_LIMIT - 1);
		return;
	}
	sled_count = count_sleds_to_patch(table);
	if (sled_count)
		island = prepare(&guard, path, image, low, high);
	/* The names are in the file before any event that needs them. */
	if (is_new) {
		describe(module, path, image, table, island ? sled_count : 0);
		luge_catalog_add_functions(table, module->first_function, packer);
	}
	if (!island)
		return;
	module->code_low = low;
	luge_code_ranges_add(low, high);
	patch_sleds(module, image, table, island, false);
	patch_sleds(module, image, table, island, true);
	luge_guard_close(&guard);
}

bool luge_module_is_current(const struct luge_module *module)
{
	return !module->witness ||
	       luge_sled_inspect(module->witness, module->witness_kind) != LUGE_SLED_IDLE;
}

void luge_module_forget(const struct luge_module *module)
{
	if (module->code_low)
		luge_code_ranges_remove(module->code_low);
}

/* Reads the module's next sound map entry, from *offset on. Returns false at the end. */
static bool next_entry(const struct luge_module *module, const struct luge_image *image,
		       uint64_t *offset, struct luge_sled_entry *entry)
{
	while (*offset + LUGE_SLED_ENTRY_BYTES <= module->map.bytes) {
		uint64_t address = module->map.address + *offset;

		*offset += LUGE_SLED_ENTRY_BYTES;
		if (luge_sled_map_read(image, address, entry))
			return true;
	}
	return false;
}

bool luge_module_is_wanted_by_llvm(const struct luge_module *module, const struct luge_image *image,
				   uintptr_t end)
{
	uint64_t last_sled = end - luge_llvm_sled_bytes - image->load_bias;
	struct luge_sled_entry entry;

	if (!module->witness || !luge_image_bytes(image, last_sled, 1, PF_X))
		return false;
	for (uint64_t offset = 0; next_entry(module, image, &offset, &entry);) {
		if (entry.sled == last_sled)
			return true;
	}
	return false;
}

void luge_module_yield(struct luge_module *module, const char *path, const struct luge_image *image)
{
	struct luge_switch_record record = {.ticks = luge_clock_ticks(),
					    .first_function = module->first_function,
					    .function_count = module->function_count,
					    .reason = LUGE_SWITCH_LLVM};
	struct luge_sled_entry entry;
	struct luge_guard guard;

	if (luge_guard_open(&guard, image) < 0)
		return;
	luge_catalog_add(LUGE_CHUNK_SWITCH, &record, sizeof(record), NULL, 0);
	luge_catalog_warn(
		"%s: the program gave its sleds to LLVM's XRay runtime, so its later calls are not recorded; to record them, do not call __xray_patch",
		path);
	for (uint64_t offset = 0; next_entry(module, image, &offset, &entry);) {
		uint8_t *code = code_at(image, entry.sled);

		if (!luge_sled_is_event(entry.kind) &&
		    luge_sled_inspect(code, entry.kind) == LUGE_SLED_OURS)
			luge_sled_unpatch(code, entry.kind);
	}
	luge_guard_close(&guard);
	module->witness = NULL;
}
