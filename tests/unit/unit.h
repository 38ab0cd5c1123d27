/* cmocka, after the headers that it needs, and the assertions that it lacks. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/macros.h"

/* cmocka does not declare that a failed assertion never returns, and the analyzer must know. */
#ifdef __clang_analyzer__
#undef assert_non_null
#define assert_non_null(pointer) ((pointer) ? (void)0 : __builtin_trap())
#endif

/* Begins a test that uses no fixture state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* For a table of cases, where the line number alone would not say which one failed. */
#define assert_that(condition, ...)            \
	do {                                   \
		if (!(condition))              \
			fail_msg(__VA_ARGS__); \
	} while (0)

#define assert_contains(text, part) \
	assert_that(strstr(text, part), "'%s' is not in '%s'", part, text)
