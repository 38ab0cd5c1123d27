#include "modules/registry.h"

#include <string.h>
#include <sys/auxv.h>

#include "modules/loading.h"
#include "modules/object_file.h"
#include "modules/objects.h"
#include "modules/scanned.h"
#include "modules/unmatched.h"
#include "os/heap.h"
#include "os/loader.h"
#include "os/log.h"
#include "os/system.h"
#include "record/build_hash.h"
#include "record/feature.h"
#include "record/process.h"
#include "trace/trace.h"

/* One new object on its way in. The lock is dropped while its file is read. */
struct arrival {
	struct luge_known_object *object;
	struct luge_elf_file file;
	bool has_file;
	struct luge_image image;
	struct luge_functions table;
};

static luge_activator *activate;
static struct luge_heap heap;
static unsigned long long scanned_adds;
static bool has_passed_over_sleds; /* while the process was not active */
static char executable[PATH_MAX];

void luge_registry_init(luge_activator *activator)
{
	activate = activator;
	luge_objects_init(luge_heap_init(&heap));
	luge_object_path("", executable);
	luge_build_hash_init();
}

struct search {
	struct luge_known_object *found;
	unsigned long long adds;
	bool complete;
};

static int find_new(struct dl_phdr_info *info, size_t size, void *context)
{
	struct luge_image image = luge_image_of_loaded(info);
	struct search *search = context;

	(void)size;
	search->adds = info->dlpi_adds;
	if (search->adds == scanned_adds)
		return 1;
	/* The list lock is recursive. */
	luge_objects_prune(info->dlpi_subs);
	if (luge_objects_find(info) ||
	    (info->dlpi_addr && info->dlpi_addr == getauxval(AT_SYSINFO_EHDR)))
		return 0;
	if (luge_loader_has_relocated(&image))
		search->found = luge_object_create(info);
	search->complete &= search->found != NULL;
	return search->found != NULL;
}

static bool lock_for_scan(void)
{
	if (luge_config.is_attached)
		return luge_registry_lock_unless_forking();
	luge_registry_lock();
	return true;
}

static struct luge_known_object *next_new_object(void)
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
	struct luge_known_object *object = arrival->object;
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

static const char *name_of(const struct luge_known_object *object)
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
	luge_objects_clear();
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
	bool is_module;

	(void)size;
	if (!luge_object_is_same(arrival->object, info))
		return 0;
	if (luge_objects_find(info)) /* another thread was quicker */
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
						    luge_object_canary(arrival->object));

	luge_objects_append(arrival->object);
	arrival->object = NULL;
	return 1;
}

void luge_registry_scan(void)
{
	for (struct luge_known_object *object = next_new_object(); object;
	     object = next_new_object()) {
		struct arrival arrival = {.object = object};

		arrival.has_file =
			luge_object_file_open(&arrival.file, object->name, object->fingerprint);
		/* Without the lock, the object's few bytes stay until the agent is renewed. */
		if (lock_for_scan()) {
			dl_iterate_phdr(admit, &arrival);
			if (arrival.object)
				luge_object_destroy(arrival.object);
			luge_registry_unlock();
		}
		if (arrival.has_file)
			luge_object_file_close(&arrival.file);
	}
}

void luge_registry_report_unmatched(void)
{
	luge_registry_lock();
	luge_unmatched_warn();
	luge_registry_unlock();
}
