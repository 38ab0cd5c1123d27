#include "failing_allocation.h"

#include <stdint.h>

static size_t allocations_left = SIZE_MAX;
static bool has_failed;

void fail_allocation(size_t number)
{
	has_failed = false;
	allocations_left = number;
}

bool stop_failing_allocation(void)
{
	allocations_left = SIZE_MAX;
	return has_failed;
}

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
WRAP(reallocarray, (void *old, size_t count, size_t bytes), (old, count, bytes))
WRAP(strdup, (const char *text), (text))
// NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage)
