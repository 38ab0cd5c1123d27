/* Loading reports a lack of memory, wherever that comes. */
#include <glob.h>

#include "failing_allocation.h"
#include "lib/load/search.h"
#include "unit.h"

/* Returns whether the load got as far as that allocation. */
static bool load_failing(char *path, size_t allocation)
{
	struct luge_recording recording;
	struct luge_problem problem;
	bool has_failed;
	int error;

	fail_allocation(allocation);
	error = luge_recording_load(&recording, &path, 1, NULL, &problem);
	has_failed = stop_failing_allocation();
	assert_that(error == (has_failed ? -ENOMEM : 0), "%s gives %d at allocation %zu", path,
		    error, allocation);
	if (error)
		assert_contains(problem.text, "out of memory");
	luge_recording_release(&recording);
	return has_failed;
}

TEST(any_allocation_may_fail)
{
	glob_t traces;

	assert_int_equal(glob(RELEASED_TRACES "/*.luge", 0, NULL, &traces), 0);
	for (size_t i = 0; i < traces.gl_pathc; i++) {
		size_t allocation = 0;

		while (load_failing(traces.gl_pathv[i], allocation))
			allocation++;
		assert_true(allocation > 0);
	}
	globfree(&traces);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_allocation_may_fail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
