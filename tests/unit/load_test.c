/* Loading reports a lack of memory, wherever that comes. */
#include <glob.h>

#include "lib/load/search.h"
#include "unit.h"

static size_t allocations_left = SIZE_MAX;
static bool has_failed;

/* Only one allocation fails, so that a failure which goes unnoticed is not hidden by a later one.
 */
static bool fails(void)
{
	has_failed |= !allocations_left;
	return !allocations_left--;
}

// NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): the linker's names
#define WRAP(name, parameters, arguments)                        \
	void *__real_##name parameters;                          \
	void *__wrap_##name parameters;                          \
	void *__wrap_##name parameters                           \
	{                                                        \
		return fails() ? NULL : __real_##name arguments; \
	}

WRAP(malloc, (size_t bytes), (bytes))
WRAP(calloc, (size_t count, size_t bytes), (count, bytes))
WRAP(realloc, (void *old, size_t bytes), (old, bytes))
WRAP(strdup, (const char *text), (text))
// NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage)

/* Returns whether the load got as far as that allocation. */
static bool load_failing(char *path, size_t allocation)
{
	struct luge_recording recording;
	struct luge_problem problem;
	int error;

	has_failed = false;
	allocations_left = allocation;
	error = luge_recording_load(&recording, &path, 1, NULL, &problem);
	allocations_left = SIZE_MAX;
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
