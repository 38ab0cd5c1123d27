#include "modules/loading.h"

#include <string.h>

#include "clock/clock.h"
#include "format/libcalls.h"
#include "modules/holding.h"
#include "modules/id_table.h"
#include "modules/lazy_tails.h"
#include "modules/names.h"
#include "modules/patching.h"
#include "modules/selected.h"
#include "os/log.h"
#include "patch/bindings.h"
#include "patch/code_ranges.h"
#include "patch/encode.h"
#include "patch/guard.h"
#include "queue/sample.h"
#include "record/feature.h"
#include "record/ids.h"
#include "record/mode.h"
#include "record/process.h"
#include "trace/metadata.h"
#include "trace/trace.h"

static struct luge_id_table interests;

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
	luge_metadata_add(LUGE_CHUNK_MODULE, &record, sizeof(record), path, strlen(path) + 1);
	luge_log(LUGE_LOG_INFO, "%s: %u functions, %u sleds patched", path, record.function_count,
		 sleds_patched);
	if (table->foreign_sleds)
		luge_metadata_warn(
			"%s: LLVM's XRay runtime has %u of its sleds, so those functions are not recorded; take patch_premain out of XRAY_OPTIONS",
			path, table->foreign_sleds);
	if (table->has_moved_code)
		luge_metadata_warn(LUGE_BOLT_MESSAGE, path);
	else if (table->unexpected_sleds)
		luge_metadata_warn(
			"%s: %u sleds are not what the sled map promises and were left alone; remove any breakpoint or binary patch, or rebuild",
			path, table->unexpected_sleds);
}

/* Finds the island, and opens the guard if there is anything to patch now; or says why not. */
static void prepare(struct luge_module *module, struct luge_guard *guard, const char *path,
		    const struct luge_image *image)
{
	struct luge_range code = luge_image_code(image);
	uintptr_t low = (uintptr_t)luge_image_code_at(image, code.address);
	const struct luge_island *island = luge_island_near(low, low + (uintptr_t)code.bytes);
	int error = island && luge_process_is_recording() ? luge_guard_open(guard, image) : 0;

	if (!island) {
		luge_metadata_warn(
			"%s is not recorded: there is no free page near it for a jump island; raise the memory limit (ulimit -v)",
			path);
	} else if (error) {
		luge_metadata_warn(
			"%s is not recorded: its code cannot be made writable (%s); lift the policy against writable code, such as MemoryDenyWriteExecute or SELinux's execmod",
			path, luge_error_text(error));
	} else {
		module->island = island;
		module->code_low = low;
		luge_code_ranges_add(low, low + (uintptr_t)code.bytes);
		if (luge_config.mode->sled_kinds & 1U << LUGE_SLED_TAIL)
			luge_lazy_tails_list(module, image);
	}
}

/* The symbols point into the object's file, which is about to be unmapped. */
static void keep_names(struct luge_module *module)
{
	struct luge_functions *table = &module->table;
	struct luge_input names;

	module->names.allocator = table->allocator;
	for (size_t i = 0; i < table->count && luge_config.needs.later_filters; i++)
		luge_bytes_put_text(&module->names,
				    table->functions[i].symbol ? table->functions[i].symbol : "");
	names = (struct luge_input){.data = module->names.data, .size = module->names.size};
	for (size_t i = 0; i < table->count; i++) {
		const char *name = names.size ? luge_input_text(&names) : "";

		table->functions[i].symbol = *name ? name : NULL;
	}
}

static void set_disabled(struct luge_module *module, bool is_new)
{
	bool may_have_been_disabled = !is_new && luge_islands_tails_vary();

	for (size_t i = 0; i < module->table.count; i++) {
		struct luge_function *function = &module->table.functions[i];

		function->disabled_by =
			luge_selected.disables_new_modules ? LUGE_DISABLED_BY_PROGRAM : 0;
		function->recorded_disabled_by =
			may_have_been_disabled ? LUGE_DISABLED_BY_UNKNOWN : 0;
	}
}

void luge_module_publish_interests(const struct luge_module *module)
{
	for (size_t i = 0; i < module->table.count; i++) {
		uint8_t interest = module->table.functions[i].interest;

		if (interest != luge_interest_in(module->first_function + (uint32_t)i))
			luge_id_table_set(&interests, module->first_function + (uint32_t)i,
					  interest);
	}
}

unsigned luge_interest_in(uint32_t function)
{
	return luge_id_table_get(&interests, function);
}

/* An attached agent switches the sleds on a moment later, once it has seen every module. */
static bool is_patched_now(const struct luge_module *module, const struct luge_guard *guard)
{
	return guard->count ||
	       (module->island && luge_config.is_attached && luge_config.settings.start);
}

static void set_up(struct luge_module *module, const char *path, const struct luge_image *image)
{
	struct luge_functions *table = &module->table;
	int is_new = luge_ids_assign(path, image, table, &module->first_function);
	uint32_t sled_count = luge_patching_count(table);
	struct luge_guard guard = {0};

	if (is_new < 0) {
		luge_metadata_warn(
			"%s is not recorded: the process has loaded over %u instrumented functions; instrument fewer",
			path, LUGE_FIRST_LIBCALL - 1);
		return;
	}
	LUGE_EACH_FEATURE (feature, on_module)
		feature->on_module(module, image);
	luge_module_publish_interests(module);
	set_disabled(module, is_new);
	if (sled_count || luge_config.needs.later_filters)
		prepare(module, &guard, path, image);
	/* The names are in the file before any event that needs them. */
	if (is_new) {
		describe(module, path, image, table,
			 is_patched_now(module, &guard) ? sled_count : 0);
		luge_names_record(table, module->first_function, luge_scratch()->packer);
	}
	if (guard.count)
		luge_patching_write(module, image);
	luge_guard_close(&guard);
}

void luge_module_adopt(struct luge_module *module, const char *path, const struct luge_image *image,
		       struct luge_functions *table)
{
	*module = (struct luge_module){.path = path,
				       .table = *table,
				       .sled_map = luge_image_code_at(image, table->map.address)};
	*table = (struct luge_functions){.allocator = table->allocator};
	luge_functions_select(&module->table, &luge_selected.filter, path);
	set_up(module, path, image);
	keep_names(module);
}

int luge_module_hold(struct luge_module *module, const struct luge_image *image)
{
	struct luge_guard guard = {0};

	/* One that the filters leave out whole has no island yet. */
	if (!module->island && !module->is_yielded && module->first_function)
		prepare(module, &guard, module->path, image);
	luge_guard_close(&guard);
	return luge_holding_refresh(module, image);
}

void luge_module_forget(struct luge_module *module)
{
	if (module->path) {
		LUGE_EACH_FEATURE (feature, on_unload)
			feature->on_unload(module);
	}
	luge_functions_release(&module->table);
	luge_bytes_release(&module->names);
	luge_bytes_release(&module->originals);
	if (module->code_low) {
		luge_code_ranges_remove(module->code_low);
		luge_bindings_remove(module->code_low);
	}
}

bool luge_module_is_wanted_by_llvm(const struct luge_module *module, const struct luge_image *image,
				   uintptr_t end)
{
	uint64_t last_sled = end - luge_llvm_sled_bytes - image->load_bias;

	for (size_t i = 0; module->island && i < module->table.sled_count; i++) {
		if (module->table.sleds[i].address == last_sled)
			return true;
	}
	return false;
}

void luge_module_yield(struct luge_module *module, const char *path, const struct luge_image *image)
{
	struct luge_patch_change record = {luge_sample_take(luge_clock_ticks),
					   module->first_function, (uint32_t)module->table.count,
					   LUGE_CHANGE_LLVM, 0};
	struct luge_guard guard;

	if (luge_guard_open(&guard, image) < 0)
		return;
	luge_metadata_add(LUGE_CHUNK_PATCH_CHANGE, &record, sizeof(record), NULL, 0);
	luge_metadata_warn(
		"%s: the program gave its sleds to LLVM's XRay runtime, so its later calls are not recorded; to record them, do not call __xray_patch",
		path);
	module->is_yielded = true;
	luge_holding_write(module, image);
	luge_patching_write(module, image);
	luge_guard_close(&guard);
	module->island = NULL;
	module->canary = (struct luge_canary){0};
}
