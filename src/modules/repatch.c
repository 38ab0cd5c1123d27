#include "modules/repatch.h"

#include <errno.h>

#include "modules/loading.h"
#include "modules/patching.h"
#include "modules/registry.h"
#include "modules/selected.h"
#include "queue/cursor.h"
#include "record/process.h"
#include "trace/changes.h"
#include "trace/metadata.h"

/* One pass over the modules. */
struct pass {
	bool refilters;
	bool releases; /* the functions that the program has unpatched one by one */
	int error;
};

_Atomic uint32_t luge_start_stop_count;

/* Whether some sleds are not as the last change wanted them. Under the registry's lock. */
static bool is_incomplete;

static void record_change(enum luge_change_reason reason)
{
	atomic_fetch_add_explicit(&luge_start_stop_count, 1, memory_order_relaxed);
	luge_changes_add(reason, 0, 0);
}

static void refresh(struct luge_module *module, const char *path, const struct luge_image *image,
		    void *context)
{
	struct pass *pass = context;
	int error;

	if (pass->refilters)
		luge_functions_select(&module->table, &luge_selected.filter, path);
	for (size_t i = 0; pass->releases && i < module->table.count; i++)
		module->table.functions[i].disabled_by &= (uint8_t)~LUGE_DISABLED_BY_PROGRAM;
	error = luge_patching_refresh(module, image);
	if (error && !is_incomplete)
		luge_metadata_warn(
			"%s could not be started or stopped: its code cannot be made writable (%s); lift the policy against writable code",
			path, luge_error_text(error));
	pass->error = error ? error : pass->error;
}

/* The trace says "off" for as long as any sled may differ from what the settings ask for. */
static int change(bool recording, bool refilters)
{
	struct pass pass = {.refilters = refilters};

	if (luge_process_is_recording())
		record_change(LUGE_CHANGE_OFF);
	luge_process_set_recording(recording);
	luge_registry_each_module(refresh, &pass);
	if (recording)
		record_change(LUGE_CHANGE_ON);
	is_incomplete = pass.error;
	return pass.error;
}

static int release_functions(void)
{
	struct pass pass = {.releases = true};

	luge_selected.disables_new_modules = false;
	luge_registry_each_module(refresh, &pass);
	return pass.error;
}

int luge_repatch_resume(void)
{
	if (luge_current_phase() == LUGE_PHASE_STOPPED)
		return -ECANCELED;
	return luge_process_is_recording() && !is_incomplete ? 0 : change(true, false);
}

int luge_repatch_set_recording(bool recording)
{
	int error = 0;

	luge_registry_lock();
	if (recording)
		error = release_functions();
	if (recording && !error)
		error = luge_repatch_resume();
	else if (!recording) /* even if it is off: a breakpoint may have kept a function on */
		error = change(false, false);
	luge_registry_unlock();
	return error;
}

int luge_repatch_refilter(void)
{
	return change(luge_process_is_recording(), true);
}

static void survey_interests(struct luge_module *module, const char *path,
			     const struct luge_image *image, void *has_stale_bodies)
{
	(void)path;
	(void)image;
	luge_module_publish_interests(module);
	*(bool *)has_stale_bodies |= luge_patching_has_stale_bodies(module);
}

static void forget_stale_bodies(struct luge_module *module, const char *path,
				const struct luge_image *image, void *context)
{
	(void)path;
	(void)image;
	(void)context;
	luge_patching_forget_stale_bodies(module);
}

int luge_repatch_apply_interests(void)
{
	bool was_recording = luge_process_is_recording(), has_stale_bodies = false;

	luge_registry_each_module(survey_interests, &has_stale_bodies);
	if (!has_stale_bodies)
		return 0;
	change(false, false);
	luge_registry_each_module(forget_stale_bodies, NULL);
	return change(was_recording, false);
}
