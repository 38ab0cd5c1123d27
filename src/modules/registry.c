#include "modules/registry.h"

#include <string.h>
#include <sys/auxv.h>
#include <time.h>

#include "modules/loading.h"
#include "modules/object_file.h"
#include "modules/patching.h"
#include "modules/restoring.h"
#include "modules/scanned.h"
#include "modules/unmatched.h"
#include "os/heap.h"
#include "os/loader.h"
#include "os/log.h"
#include "os/memory.h"
#include "os/peek.h"
#include "os/system.h"
#include "os/threading.h"
#include "record/build_hash.h"
#include "record/feature.h"
#include "record/process.h"
#include "trace/trace.h"

/* Time for other threads to leave the sleds, before LLVM's runtime rewrites their bodies. */
#define YIELD_GRACE_NS 20000000

struct object {
	struct object *next;
	const void *segments; /* no two loaded objects share this */
	size_t segment_count;
	uint64_t segments_hash;
	uintptr_t load_bias;
	uint64_t fingerprint;
	bool is_mapped;            /* the same file is at the same address */
	bool is_present;           /* and it is the same load of it */
	struct luge_canary canary; /* of what a feature has patched */
	struct luge_module module;
	struct luge_scanned_object *scanned;
	char *path; /* of an instrumented object */
	char name[];
};

/* One new object on its way in. The lock is dropped while its file is read. */
struct arrival {
	struct object *object;
	struct luge_elf_file file;
	bool has_file;
	struct luge_image image;
	struct luge_functions table;
};

static luge_activator *activate;
static struct luge_heap heap;
static struct object *objects; /* in the loader's order */
static struct object *last_found;
static unsigned long long scanned_adds;
static unsigned long long pruned_subs;
static bool has_passed_over_sleds; /* while the process was not active */
static char executable[PATH_MAX];

void luge_registry_init(luge_activator *activator)
{
	activate = activator;
	luge_heap_init(&heap);
	luge_object_path("", executable);
	luge_build_hash_init();
}

static struct object *find(const struct dl_phdr_info *info)
{
	/* Lookups come in the list's order, so the first guess is nearly always right. */
	struct object *object = last_found ? last_found->next : NULL;

	if (!object || object->segments != info->dlpi_phdr) {
		for (object = objects; object && object->segments != info->dlpi_phdr;)
			object = object->next;
	}
	last_found = object;
	return object;
}

static bool is_same(const struct object *object, const struct dl_phdr_info *info)
{
	struct luge_image image = luge_image_of_loaded(info);

	return object->segments == info->dlpi_phdr && object->load_bias == info->dlpi_addr &&
	       !strcmp(object->name, info->dlpi_name) &&
	       object->fingerprint == luge_image_fingerprint(&image);
}

static uint64_t hash_segments(const struct dl_phdr_info *info)
{
	return luge_hash_bytes(0, info->dlpi_phdr, info->dlpi_phnum * sizeof(*info->dlpi_phdr));
}

static struct luge_canary canary_of(const struct object *object)
{
	return object->module.canary.code ? object->module.canary : object->canary;
}

static bool is_current(const struct object *object, const struct dl_phdr_info *info)
{
	return is_same(object, info) && luge_canary_is_intact(canary_of(object));
}

/*
 * The instrumented object, if the agent has dealt with this load of it. A signal handler that has
 * interrupted dlclose() can find one in the loader's list that is no longer mapped.
 */
static struct object *find_instrumented(const struct dl_phdr_info *info)
{
	struct object *object = find(info);

	return object && object->path && luge_is_readable((uintptr_t)info->dlpi_phdr) &&
			       is_current(object, info)
		       ? object
		       : NULL;
}

static void destroy(struct object *object)
{
	luge_scanned_remove(object->scanned);
	luge_module_forget(&object->module);
	if (object->path)
		luge_release(&heap.allocator, object->path, strlen(object->path) + 1);
	luge_release(&heap.allocator, object, sizeof(*object) + strlen(object->name) + 1);
}

static int mark_present(struct dl_phdr_info *info, size_t size, void *context)
{
	struct object *object = find(info);

	(void)size;
	(void)context;
	if (object) {
		object->is_mapped = is_same(object, info);
		object->is_present = object->is_mapped && luge_canary_is_intact(canary_of(object));
	}
	pruned_subs = info->dlpi_subs;
	return 0;
}

static void announce_gone(const struct object *object)
{
	if (!luge_process_is_active())
		return;
	LUGE_EACH_FEATURE (feature, on_object_gone)
		feature->on_object_gone(object->segments);
}

/* Forgets what has been unloaded, even if the same file is back at the same address. */
static void prune(void)
{
	for (struct object *object = objects; object; object = object->next)
		object->is_mapped = object->is_present = false;
	dl_iterate_phdr(mark_present, NULL);
	last_found = NULL;
	for (struct object **link = &objects; *link;) {
		struct object *object = *link;

		if (object->is_present) {
			link = &object->next;
			continue;
		}
		*link = object->next;
		if (!object->is_mapped)
			announce_gone(object);
		destroy(object);
	}
}

struct search {
	struct object *found;
	unsigned long long adds;
	bool complete;
};

static int find_new(struct dl_phdr_info *info, size_t size, void *context)
{
	struct luge_image image = luge_image_of_loaded(info);
	size_t name_bytes = strlen(info->dlpi_name) + 1;
	struct search *search = context;

	(void)size;
	search->adds = info->dlpi_adds;
	if (search->adds == scanned_adds)
		return 1;
	/* The list lock is recursive. */
	if (info->dlpi_subs != pruned_subs)
		prune();
	if (find(info) || (info->dlpi_addr && info->dlpi_addr == getauxval(AT_SYSINFO_EHDR)))
		return 0;
	if (luge_loader_has_relocated(&image))
		search->found = luge_allocate(&heap.allocator, sizeof(struct object) + name_bytes);
	if (!search->found) {
		search->complete = false;
		return 0;
	}
	search->found->segments = info->dlpi_phdr;
	search->found->segment_count = info->dlpi_phnum;
	search->found->segments_hash = hash_segments(info);
	search->found->load_bias = info->dlpi_addr;
	search->found->fingerprint = luge_image_fingerprint(&image);
	memcpy(search->found->name, info->dlpi_name, name_bytes);
	return 1;
}

static bool lock_for_scan(void)
{
	if (luge_config.is_attached)
		return luge_registry_lock_unless_forking();
	luge_registry_lock();
	return true;
}

static struct object *next_new_object(void)
{
	struct search search = {.complete = true};

	if (!lock_for_scan())
		return NULL;
	dl_iterate_phdr(find_new, &search);
	if (!search.found && search.complete)
		scanned_adds = search.adds;
	luge_registry_unlock();
	return search.found;
}

static void adopt(void *context)
{
	struct arrival *arrival = context;
	struct object *object = arrival->object;
	char path[PATH_MAX];

	luge_object_path(object->name, path);
	object->path = luge_copy_text(&heap.allocator, path, strlen(path));
	if (!object->path) {
		luge_trace_stop(LUGE_STOP_MEMORY, 0);
		return;
	}
	luge_module_adopt(&object->module, object->path, &arrival->image, &arrival->table);
	luge_unmatched_record();
}

static void announce(void *context)
{
	struct arrival *arrival = context;
	char path[PATH_MAX];

	luge_object_path(arrival->object->name, path);
	LUGE_EACH_FEATURE (feature, on_object)
		feature->on_object(path, &arrival->image,
				   arrival->has_file ? &arrival->file : NULL);
}

static const char *name_of(const struct object *object)
{
	return *object->name ? object->name : executable;
}

static void let_features_patch(struct arrival *arrival)
{
	LUGE_EACH_FEATURE (feature, patch_object) {
		const uint8_t *changed =
			feature->patch_object(name_of(arrival->object), &arrival->image,
					      arrival->has_file ? &arrival->file : NULL);

		if (changed)
			arrival->object->canary = luge_canary_of_word(changed);
	}
}

static bool are_objects_announced(void)
{
	LUGE_EACH_FEATURE (feature, on_object)
		return true;
	return false;
}

static bool are_all_objects_wanted(void)
{
	LUGE_EACH_FEATURE (feature, patch_object)
		return true;
	return are_objects_announced();
}

/* Returns whether the object has sleds, and the process is active. */
static bool read_sleds(struct arrival *arrival)
{
	if (luge_functions_read(&arrival->table, &heap.allocator, &arrival->image,
				arrival->has_file ? &arrival->file : NULL) < 0) {
		luge_log(LUGE_LOG_WARN, "out of memory; %s is not recorded",
			 name_of(arrival->object));
		return false;
	}
	if (arrival->table.count || arrival->table.unexpected_sleds) {
		bool is_active = activate(executable, &arrival->image);

		has_passed_over_sleds |= !is_active;
		return is_active;
	}
	if (luge_process_is_active())
		luge_log(LUGE_LOG_DEBUG, "%s has no sleds", arrival->object->name);
	return false;
}

/* Forgets the objects from before activation, so that the scan shows each to the features. */
static void admit_all_again(void)
{
	while (objects) {
		struct object *object = objects;

		objects = object->next;
		destroy(object);
	}
	last_found = NULL;
	scanned_adds = 0;
}

void luge_registry_reconsider(void)
{
	luge_registry_lock();
	if (!luge_process_is_active())
		admit_all_again();
	luge_registry_unlock();
}

static int admit(struct dl_phdr_info *info, size_t size, void *context)
{
	bool was_active = luge_process_is_active();
	struct arrival *arrival = context;
	struct object **link = &objects;
	bool is_module;

	(void)size;
	if (!is_same(arrival->object, info))
		return 0;
	if (find(info)) /* another thread was quicker */
		return 1;
	arrival->image = luge_image_of_loaded(info);
	is_module = read_sleds(arrival);
	if (luge_process_is_active()) {
		let_features_patch(arrival);
		if (is_module)
			luge_slow_path_run(adopt, arrival);
		if (are_objects_announced())
			luge_slow_path_run(announce, arrival);
		if (!was_active && (has_passed_over_sleds || are_all_objects_wanted()))
			admit_all_again();
	}
	luge_functions_release(&arrival->table);
	arrival->object->scanned = luge_scanned_add(arrival->object->name, &arrival->image,
						    canary_of(arrival->object));

	while (*link)
		link = &(*link)->next;
	*link = arrival->object;
	arrival->object = NULL;
	return 1;
}

void luge_registry_scan(void)
{
	for (struct object *object = next_new_object(); object; object = next_new_object()) {
		struct arrival arrival = {.object = object};

		arrival.has_file =
			luge_object_file_open(&arrival.file, object->name, object->fingerprint);
		/* Without the lock, the object's few bytes stay until the agent is renewed. */
		if (lock_for_scan()) {
			dl_iterate_phdr(admit, &arrival);
			if (arrival.object)
				destroy(arrival.object);
			luge_registry_unlock();
		}
		if (arrival.has_file)
			luge_object_file_close(&arrival.file);
	}
}

static void yield(void *context)
{
	struct arrival *arrival = context;

	luge_module_yield(&arrival->object->module, arrival->object->path, &arrival->image);
}

static int yield_if_wanted(struct dl_phdr_info *info, size_t size, void *end)
{
	struct arrival arrival = {.object = find_instrumented(info),
				  .image = luge_image_of_loaded(info)};

	(void)size;
	if (!arrival.object ||
	    !luge_module_is_wanted_by_llvm(&arrival.object->module, &arrival.image, (uintptr_t)end))
		return 0;
	luge_slow_path_run(yield, &arrival);
	luge_scanned_update(arrival.object->scanned, canary_of(arrival.object));
	return 1;
}

static void restore_events(struct luge_module *module, const char *path,
			   const struct luge_image *image, void *context)
{
	(void)path;
	(void)context;
	if (module->is_yielded)
		luge_patching_restore_events(module, image);
}

static void restore_yielded_events(void *context)
{
	luge_registry_each_module(restore_events, context);
}

void luge_registry_yield_to_llvm(uintptr_t end)
{
	static const struct timespec grace = {.tv_nsec = YIELD_GRACE_NS};

	/* The lock is kept through the wait, so that a second caller waits too. */
	luge_registry_lock();
	if (dl_iterate_phdr(yield_if_wanted, (void *)end)) {
		if (!luge_is_single_threaded())
			LUGE_SYSCALL(nanosleep, &grace, NULL);
		luge_slow_path_run(restore_yielded_events, NULL);
	}
	luge_registry_unlock();
}

struct visit {
	luge_module_visitor *visitor;
	void *context;
};

static int visit_module(struct dl_phdr_info *info, size_t size, void *context)
{
	struct luge_image image = luge_image_of_loaded(info);
	const struct visit *visit = context;
	struct object *object = find_instrumented(info);

	(void)size;
	if (!object)
		return 0;
	visit->visitor(&object->module, object->path, &image, visit->context);
	luge_scanned_update(object->scanned, canary_of(object));
	return 0;
}

void luge_registry_each_module(luge_module_visitor *visitor, void *context)
{
	dl_iterate_phdr(visit_module, &(struct visit){visitor, context});
}

/* A child has only the agent's list, where any data may have taken an unloaded object's place. */
static bool has_its_segments(const struct object *object, const struct dl_phdr_info *info)
{
	return luge_is_readable((uintptr_t)info->dlpi_phdr) &&
	       luge_is_readable((uintptr_t)(info->dlpi_phdr + info->dlpi_phnum) - 1) &&
	       hash_segments(info) == object->segments_hash;
}

static int restore_object(struct dl_phdr_info *info, size_t size, void *is_restored)
{
	struct luge_image image = luge_image_of_loaded(info);
	struct object *object = find(info);

	(void)size;
	if (!object || !has_its_segments(object, info) || !is_current(object, info))
		return 0;
	*(bool *)is_restored &= luge_restoring_switch_off(&object->module, &image);
	LUGE_EACH_FEATURE (feature, restore_object)
		*(bool *)is_restored &= !feature->restore_object(&image);
	return 0;
}

bool luge_registry_restore_code(bool is_alone)
{
	bool is_restored = true;

	for (struct object *object = objects; object && is_alone; object = object->next)
		restore_object(
			&(struct dl_phdr_info){.dlpi_addr = object->load_bias,
					       .dlpi_name = object->name,
					       .dlpi_phdr = object->segments,
					       .dlpi_phnum = (ElfW(Half))object->segment_count},
			0, &is_restored);
	if (!is_alone)
		dl_iterate_phdr(restore_object, &is_restored);
	luge_memory_publish_code();
	return is_restored;
}

static int look_no_further(struct dl_phdr_info *info, size_t size, void *context)
{
	(void)info;
	(void)size;
	(void)context;
	return 1;
}

void luge_registry_await_loader(void)
{
	dl_iterate_phdr(look_no_further, NULL);
}

void luge_registry_report_unmatched(void)
{
	luge_registry_lock();
	luge_unmatched_warn();
	luge_registry_unlock();
}
