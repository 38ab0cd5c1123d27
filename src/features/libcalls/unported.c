/* An architecture that has no wrapper records no library calls, and says so if asked for some. */
#include <errno.h>

#include "options/libcall_choice.h"
#include "os/log.h"
#include "record/feature.h"

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	struct luge_libcall_choice choice;

	(void)needs;
	if (!settings->libcalls)
		return 0;
	if (luge_libcall_choice_parse(&choice, settings->libcalls, problem) < 0)
		return -EINVAL;
	if (choice.count)
		luge_log(
			LUGE_LOG_WARN,
			"library calls are recorded only on x86-64 and AArch64; unset LUGE_LIBCALLS");
	return 0;
}

const struct luge_feature luge_libcalls_feature = {
	.configure = configure,
};
