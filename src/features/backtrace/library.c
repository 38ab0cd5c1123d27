#include "features/backtrace/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>

#include "base/macros.h"
#include "features/backtrace/finder.h"
#include "os/imports.h"

/*
 * Replaces pipe2(): libunwind would keep the two lowest free descriptors, for a pipe that only its
 * local interface uses.
 */
static int refuse_pipe(const int ends[2], int flags)
{
	(void)ends;
	(void)flags;
	return -1;
}

/*
 * Does nothing. libunwind sets the signal mask around each of its locks, but inside the agent
 * signals are blocked already, and the C library would unblock the cancellation signal.
 */
static int keep_signal_mask(int how, const sigset_t *mask, const sigset_t *previous)
{
	(void)how;
	(void)mask;
	(void)previous;
	return 0;
}

/* Only the agent calls this copy of libunwind, and only in an agent section. */
static const struct {
	const char *name;
	void *replacement;
} redirections[] = {
	{"pipe2", refuse_pipe},
	{"sigprocmask", keep_signal_mask},
	{"pthread_sigmask", keep_signal_mask}, /* from version 1.8 */
};

static int tame(void *function)
{
	struct luge_image image;
	Dl_info object;
	int error = 0;

	if (!dladdr(function, &object))
		return -ENOEXEC;
	image = luge_finder_image((uintptr_t)object.dli_fbase);
	if (!image.segment_count)
		return -ENOEXEC;
	for (size_t i = 0; i < LUGE_COUNT_OF(redirections) && !error; i++)
		error = luge_imports_redirect(&image, redirections[i].name,
					      redirections[i].replacement);
	return error;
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
	 * In a namespace of their own, libunwind and its dependencies take no soname from the
	 * program, bind to none of its symbols, and share no lock with a copy that it uses itself.
	 * Lazy binding would run the loader inside a trampoline.
	 */
	void *handle = dlmopen(LM_ID_NEWLM, luge_port_library, RTLD_NOW);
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
