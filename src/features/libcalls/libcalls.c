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

static bool is_for_lack_of_room(int error)
{
	return error == -ENOSPC || error == -ENOMEM;
}

static const char *cause_and_remedy(int error)
{
	if (!is_for_lack_of_room(error))
		return "its code cannot be made writable; lift the policy against writable code, or set LUGE_LIBCALLS=off";
	if (error == -ENOSPC)
		return "the process imports too many library functions; name fewer in LUGE_LIBCALLS";
	return "there is no free memory near it; raise the memory limit (ulimit -v), or set LUGE_LIBCALLS=off";
}

static void warn(void *context)
{
	const struct failure *failure = context;

	luge_metadata_warn(
		"the library calls of %s, and perhaps of other objects, are not recorded: %s",
		failure->name, cause_and_remedy(failure->error));
}

static const uint8_t *patch_object(const char *name, const struct luge_image *image,
				   const struct luge_elf_file *file)
{
	static bool has_failed;
	const uint8_t *changed = NULL;
	struct failure failure = {name, luge_redirect_object(image, file, &changed)};

	if (!failure.error || has_failed)
		return changed;
	has_failed = true;
	/* If an object with sleds cannot be written, the user is told that none of it is recorded.
	 */
	if (is_for_lack_of_room(failure.error) || !file || !file->sled_map.bytes)
		luge_slow_path_run(warn, &failure);
	return NULL;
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
	.restore_object = luge_redirect_restore,
	.on_object_gone = luge_redirect_release,
};
