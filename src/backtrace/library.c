#include "backtrace/library.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "platform/imports.h"
#include "threads/guest.h"

/*
 * libunwind 1.6 opens a pipe as it sets itself up, and keeps the two lowest free descriptors. Only
 * its local interface uses them, and that opens another if the program comes to need it.
 */
static int open_pipe(int ends[2], int flags)
{
	if (!luge_guest_is_inside())
		return pipe2(ends, flags);
	errno = EMFILE;
	return -1;
}

/*
 * It sets the mask around each of its locks. A guest's is set already, and the C library would let
 * the cancellation signal through.
 */
static int set_signal_mask(int how, const sigset_t *mask, sigset_t *previous)
{
	return luge_guest_is_inside() ? 0 : sigprocmask(how, mask, previous);
}

static int tame(void *function)
{
	struct dl_find_object object;
	struct luge_image image;
	int error;

	if (_dl_find_object(function, &object))
		return -ENOEXEC;
	image = luge_reach_image(object.dlfo_map_start);
	if (!image.segment_count)
		return -ENOEXEC;
	error = luge_imports_redirect(&image, "pipe2", open_pipe);
	return error ? error : luge_imports_redirect(&image, "sigprocmask", set_signal_mask);
}

static bool find_functions(struct luge_libunwind *library, void *handle)
{
#define FIND(member, name) (library->member = (__typeof__(library->member))dlsym(handle, name))
	return FIND(create_space, LUGE_UNWIND_SYMBOL(unw_create_addr_space)) &&
	       FIND(set_caching, LUGE_UNWIND_SYMBOL(unw_set_caching_policy)) &&
	       FIND(flush_cache, LUGE_UNWIND_SYMBOL(unw_flush_cache)) &&
	       FIND(begin, LUGE_UNWIND_SYMBOL(unw_init_remote)) &&
	       FIND(step, LUGE_UNWIND_SYMBOL(unw_step)) &&
	       FIND(get_register, LUGE_UNWIND_SYMBOL(unw_get_reg)) &&
	       FIND(set_register, LUGE_UNWIND_SYMBOL(unw_set_reg)) &&
	       FIND(is_signal_frame, LUGE_UNWIND_SYMBOL(unw_is_signal_frame)) &&
	       FIND(search_table, luge_port_table_search);
#undef FIND
}

int luge_libunwind_load(struct luge_libunwind *library, struct luge_problem *problem)
{
	/*
	 * In the global scope its _Unwind_ functions would stand in for libgcc's, and
	 * pthread_exit() would skip C++ destructors. Lazy binding would run the loader inside a
	 * trampoline.
	 */
	void *handle = dlopen(luge_port_library, RTLD_LOCAL | RTLD_NOW);
	int error;

	if (!handle || !find_functions(library, handle))
		return luge_problem_set(problem, "%s; install libunwind (libunwind8 on Debian)",
					dlerror());
	error = tame((void *)library->step);
	if (error)
		return luge_problem_set(problem, "%s cannot be prepared (%s)", luge_port_library,
					luge_error_text(error));
	return 0;
}
