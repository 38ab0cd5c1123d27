#include "modules/module.h"

#include <errno.h>
#include <string.h>

#include "config.h"
#include "log.h"
#include "modules/ids.h"
#include "modules/watched.h"
#include "patch/code_ranges.h"
#include "patch/decode.h"
#include "patch/guard.h"
#include "patch/writer.h"
#include "writers/catalog.h"

static uint8_t *code_at(const struct luge_image *image, uint64_t address)
{
	return (uint8_t *)(uintptr_t)(image->load_bias + address);
}

static bool should_patch(const struct luge_functions *table, const struct luge_sled *sled)
{
	unsigned flags = table->functions[sled->function].flags;

	if (luge_config.settings.mode == LUGE_MODE_COUNT && !luge_sled_is_entry(sled->kind))
		return false;
	return sled->state == LUGE_SLED_IDLE && (flags & LUGE_FUNCTION_SELECTED) &&
	       !(flags & LUGE_FUNCTION_NO_ENTRY);
}

static void describe(const struct luge_module *module, const char *path,
		     const struct luge_image *image, const struct luge_functions *table,
		     uint32_t sleds_patched)
{
	struct luge_span build_id = luge_image_build_id(image);
	struct luge_module_record record = {
		/* Every process that shares a file must describe the module alike. */
		.load_bias = luge_config.is_shared ? 0 : image->load_bias,
		.first_function = module->first_function,
		.function_count = (uint32_t)table->count,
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

/* It must be the same every time, so a target that a new filter can unpatch is left to run time. */
static enum luge_route route_for(const struct luge_functions *table, const struct luge_sled *sled,
				 const uint8_t *code)
{
	bool is_tail = sled->kind == LUGE_SLED_TAIL;

	if (luge_config.settings.mode == LUGE_MODE_COUNT)
		return LUGE_ROUTE_COUNTED_CALL;
	if (table->functions[sled->function].is_watched)
		return is_tail ? LUGE_ROUTE_WATCHED_TAIL : LUGE_ROUTE_WATCHED_CALL;
	if (!is_tail)
		return LUGE_ROUTE_CALL;
	return luge_config.wants_control ? LUGE_ROUTE_TAIL_VARIES : luge_decode_route(code);
}

static bool is_wanted(const struct luge_module *module, const struct luge_sled *sled)
{
	return luge_config.is_recording && should_patch(&module->table, sled);
}

/* A folded function's sleds are listed twice, and need no change by the second time. */
static bool needs_change(const struct luge_module *module, const struct luge_image *image,
			 const struct luge_sled *sled)
{
	return luge_sled_inspect(code_at(image, sled->address), sled->kind) ==
	       (is_wanted(module, sled) ? LUGE_SLED_IDLE : LUGE_SLED_OURS);
}

static void write_sleds(struct luge_module *module, const struct luge_image *image, bool tails)
{
	const struct luge_functions *table = &module->table;

	for (size_t i = 0; i < table->sled_count; i++) {
		const struct luge_sled *sled = &table->sleds[i];
		uint8_t *code = code_at(image, sled->address);

		if ((sled->kind == LUGE_SLED_TAIL) != tails || !needs_change(module, image, sled))
			continue;
		if (is_wanted(module, sled))
			luge_sled_patch(code, sled->kind, module->first_function + sled->function,
					module->island, route_for(table, sled, code));
		else
			luge_sled_unpatch(code, sled->kind);
	}
}

/* The guard is open. Tail sleds come last, because their routes depend on the entries. */
static void write_all_sleds(struct luge_module *module, const struct luge_image *image)
{
	write_sleds(module, image, false);
	write_sleds(module, image, true);
	module->witness = NULL;
	for (size_t i = 0; i < module->table.sled_count && !module->witness; i++) {
		const struct luge_sled *sled = &module->table.sleds[i];

		if (is_wanted(module, sled)) {
			module->witness = code_at(image, sled->address);
			module->witness_kind = sled->kind;
		}
	}
}

int luge_module_refresh(struct luge_module *module, const struct luge_image *image)
{
	struct luge_guard guard;
	size_t i = 0;
	int error;

	while (module->island && i < module->table.sled_count &&
	       !needs_change(module, image, &module->table.sleds[i]))
		i++;
	if (!module->island || i == module->table.sled_count)
		return 0;
	error = luge_guard_open(&guard, image);
	if (error)
		return error;
	write_all_sleds(module, image);
	luge_guard_close(&guard);
	return 0;
}

/* Finds the island, and opens the guard if there is anything to patch now; or says why not. */
static void prepare(struct luge_module *module, struct luge_guard *guard, const char *path,
		    const struct luge_image *image)
{
	struct luge_range code = luge_image_code(image);
	uintptr_t low = (uintptr_t)code_at(image, code.address);
	const struct luge_island *island = luge_island_near(low, low + (uintptr_t)code.bytes);
	int error = island && luge_config.is_recording ? luge_guard_open(guard, image) : 0;

	if (!island) {
		luge_catalog_warn(
			"%s is not recorded: there is no free page near it for a jump island; raise the memory limit (ulimit -v)",
			path);
	} else if (error) {
		luge_catalog_warn(
			"%s is not recorded: its code cannot be made writable (%s); lift the policy against writable code, such as MemoryDenyWriteExecute or SELinux's execmod",
			path, luge_error_text(error));
	} else {
		module->island = island;
		module->code_low = low;
		luge_code_ranges_add(low, low + (uintptr_t)code.bytes);
	}
}

/* The symbols point into the object's file, which is about to be unmapped. */
static void keep_names(struct luge_module *module)
{
	struct luge_functions *table = &module->table;
	struct luge_input names;

	module->names.allocator = table->allocator;
	for (size_t i = 0; i < table->count && luge_config.wants_control; i++)
		luge_bytes_put_text(&module->names,
				    table->functions[i].symbol ? table->functions[i].symbol : "");
	names = (struct luge_input){.data = module->names.data, .size = module->names.size};
	for (size_t i = 0; i < table->count; i++) {
		const char *name = names.size ? luge_input_text(&names) : "";

		table->functions[i].symbol = *name ? name : NULL;
	}
}

static uint32_t count_sleds_to_patch(const struct luge_functions *table)
{
	uint32_t count = 0;

	for (size_t i = 0; i < table->sled_count; i++)
		count += should_patch(table, &table->sleds[i]);
	return count;
}

static void set_up(struct luge_module *module, const char *path, const struct luge_image *image,
		   struct luge_packer *packer)
{
	struct luge_functions *table = &module->table;
	int is_new = luge_ids_assign(path, image, table, &module->first_function);
	uint32_t sled_count = count_sleds_to_patch(table);
	struct luge_guard guard = {0};

	if (is_new < 0) {
		luge_catalog_warn(
			"%s is not recorded: the process has loaded over %u instrumented functions; instrument fewer",
			path, LUGE_FUNCTION_ID_LIMIT - 1);
		return;
	}
	luge_watched_mark(table, module->first_function, path, image);
	if (sled_count || luge_config.wants_control)
		prepare(module, &guard, path, image);
	/* The names are in the file before any event that needs them. */
	if (is_new) {
		describe(module, path, image, table, guard.count ? sled_count : 0);
		luge_catalog_add_functions(table, module->first_function, packer);
	}
	if (guard.count)
		write_all_sleds(module, image);
	luge_guard_close(&guard);
}

void luge_module_adopt(struct luge_module *module, const char *path, const struct luge_image *image,
		       struct luge_functions *table, struct luge_packer *packer)
{
	*module = (struct luge_module){.table = *table};
	*table = (struct luge_functions){.allocator = table->allocator};
	luge_functions_select(&module->table, &luge_config.filter, path);
	set_up(module, path, image, packer);
	keep_names(module);
}

bool luge_module_is_current(const struct luge_module *module)
{
	return !module->witness ||
	       luge_sled_inspect(module->witness, module->witness_kind) != LUGE_SLED_IDLE;
}

void luge_module_forget(struct luge_module *module)
{
	luge_functions_release(&module->table);
	luge_bytes_release(&module->names);
	if (module->code_low)
		luge_code_ranges_remove(module->code_low);
}

/* Reads the module's next sound map entry, from *offset on. Returns false at the end. */
static bool next_entry(const struct luge_module *module, const struct luge_image *image,
		       uint64_t *offset, struct luge_sled_entry *entry)
{
	while (*offset + LUGE_SLED_ENTRY_BYTES <= module->table.map.bytes) {
		uint64_t address = module->table.map.address + *offset;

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

	if (!module->island || !luge_image_bytes(image, last_sled, 1, PF_X))
		return false;
	for (uint64_t offset = 0; next_entry(module, image, &offset, &entry);) {
		if (entry.sled == last_sled)
			return true;
	}
	return false;
}

void luge_module_yield(struct luge_module *module, const char *path, const struct luge_image *image)
{
	struct luge_sled_entry entry;
	struct luge_guard guard;

	if (luge_guard_open(&guard, image) < 0)
		return;
	luge_catalog_add_switch(LUGE_SWITCH_LLVM, module->first_function,
				(uint32_t)module->table.count);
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
	module->island = NULL;
}
