#include "lib/util/system_names.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "unit.h"

TEST(numbers_without_a_name_give_none)
{
	assert_string_equal(luge_error_name(ENOENT), "ENOENT");
	assert_string_equal(luge_signal_name(SIGSEGV), "SIGSEGV");
	assert_null(luge_error_name(-1));
	assert_null(luge_error_name(4095));
	assert_null(luge_signal_name(0));
	assert_null(luge_signal_name(SIGRTMIN));
}

TEST(the_names_are_those_of_glibc)
{
#if __GLIBC_PREREQ(2, 32)
	for (int error = 1; error <= EHWPOISON; error++) {
		if (strerrorname_np(error))
			assert_string_equal(luge_error_name(error), strerrorname_np(error));
	}
	for (int signal = 1; signal <= SIGSYS; signal++)
		assert_string_equal(luge_signal_name(signal) + strlen("SIG"), sigabbrev_np(signal));
#else
	skip();
#endif
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_without_a_name_give_none),
		cmocka_unit_test(the_names_are_those_of_glibc),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
