/*
 * LUGE_LIBCALLS: records calls of the C library's functions, from every loaded object.
 *
 *   the object's instruction -> shadow table -> stub -> wrapper -> the object's own GOT slot
 *
 * No slot changes, so the loader binds what it would have bound, and every function pointer keeps
 * its value. redirect.h makes the first two steps, and wrapper.h is the rest.
 */
#include <errno.h>

#include "features/libcalls/imports.h"
#include "features/libcalls/locks.h"
#include "features/libcalls/redirect.h"
#include "features/libcalls/stubs.h"
#include "features/libcalls/wrapper.h"
#include "record/feature.h"
#include "record/process.h"
#include "trace/metadata.h"

struct failure {
	const char *name;
	int error;
};

static void warn(void *context)
{
	const struct failure *failure = context;
	const char *remedy = "lift the policy against writable code, or set LUGE_LIBCALLS=off";
	const char *cause = "its code cannot be made writable";

	if (failure->error == -ENOSPC) {
		cause = "the process imports too many library functions";
		remedy = "name fewer in LUGE_LIBCALLS";
	} else if (failure->error == -ENOMEM) {
		cause = "there is no free memory near it";
		remedy = "raise the memory limit (ulimit -v), or set LUGE_LIBCALLS=off";
	}
	luge_metadata_warn(
		"the library calls of %s, and perhaps of other objects, are not recorded: %s; %s",
		failure->name, cause, remedy);
}

static const uint8_t *patch_object(const char *name, const struct luge_image *image,
				   const struct luge_elf_file *file)
{
	static bool has_warned;
	const uint8_t *changed = NULL;
	struct failure failure = {name, luge_redirect_object(image, file, &changed)};

	if (failure.error && !has_warned) {
		has_warned = true;
		luge_slow_path_run(warn, &failure);
	}
	return changed;
}

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	const char *list = settings->libcalls ? settings->libcalls : LUGE_DEFAULT_LIBCALLS;
	struct luge_libcall_choice choice;

	(void)needs;
	if (luge_libcall_choice_parse(&choice, list, problem) < 0)
		return -EINVAL;
	if (!choice.count || !luge_settings_want_times(settings))
		return 0;
	luge_libcall_imports_init(&choice);
	luge_libcall_locks_init();
	luge_redirect_init();
	luge_stubs_init();
	luge_wrapper_init(luge_mode_keeps_calls(settings->mode));
	return 1;
}

const struct luge_feature luge_libcalls_feature = {
	.configure = configure,
	.patch_object = patch_object,
	.on_object_gone = luge_redirect_release,
};
