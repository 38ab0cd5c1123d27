/* The part of the registry that goes over the objects which it already knows. */
#include <time.h>

#include "modules/loading.h"
#include "modules/objects.h"
#include "modules/patching.h"
#include "modules/registry.h"
#include "modules/restoring.h"
#include "modules/scanned.h"
#include "os/memory.h"
#include "os/syscall.h"
#include "os/threading.h"
#include "record/feature.h"
#include "record/process.h"

/* Time for other threads to leave the sleds, before LLVM's runtime rewrites their bodies. */
#define YIELD_GRACE_NS 20000000

struct yielding {
	struct luge_known_object *object;
	struct luge_image image;
};

static void yield(void *context)
{
	struct yielding *yielding = context;

	luge_module_yield(&yielding->object->module, yielding->object->path, &yielding->image);
}

static int yield_if_wanted(struct dl_phdr_info *info, size_t size, void *end)
{
	struct yielding yielding = {.object = luge_objects_find_instrumented(info),
				    .image = luge_image_of_loaded(info)};

	(void)size;
	if (!yielding.object || !luge_module_is_wanted_by_llvm(&yielding.object->module,
							       &yielding.image, (uintptr_t)end))
		return 0;
	luge_slow_path_run(yield, &yielding);
	luge_scanned_update(yielding.object->scanned, luge_object_canary(yielding.object));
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
	struct luge_known_object *object = luge_objects_find_instrumented(info);

	(void)size;
	if (!object)
		return 0;
	visit->visitor(&object->module, object->path, &image, visit->context);
	luge_scanned_update(object->scanned, luge_object_canary(object));
	return 0;
}

void luge_registry_each_module(luge_module_visitor *visitor, void *context)
{
	dl_iterate_phdr(visit_module, &(struct visit){visitor, context});
}

static int restore_object(struct dl_phdr_info *info, size_t size, void *is_restored)
{
	struct luge_image image = luge_image_of_loaded(info);
	struct luge_known_object *object = luge_objects_find(info);

	(void)size;
	if (!object || !luge_object_has_its_segments(object, info) ||
	    !luge_object_is_current(object, info))
		return 0;
	*(bool *)is_restored &= luge_restoring_switch_off(&object->module, &image);
	LUGE_EACH_FEATURE (feature, restore_object)
		*(bool *)is_restored &= !feature->restore_object(&image);
	return 0;
}

bool luge_registry_restore_code(bool is_alone)
{
	bool is_restored = true;

	for (struct luge_known_object *object = luge_objects_first(); object && is_alone;
	     object = object->next)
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
