#include "command/flags.h"

#include <stdio.h>

#include "base/macros.h"
#include "unit.h"

enum {
	MANY = 300
};

TEST(a_command_can_have_any_number_of_flags)
{
	static const struct luge_command command = {.name = "test"};
	static struct luge_flag flags[MANY + 1];
	static char names[MANY][sizeof("flag-2147483648")];
	static bool is_set[MANY];
	const char *text = NULL;
	const struct luge_flag more[] = {{"last", 'l', "TEXT", "", luge_flag_text, (void *)&text},
					 {0}};
	char *argv[] = {"test", "--flag299", "-l", "value", "operand", NULL};
	struct luge_operands operands;

	for (int i = 0; i < MANY; i++) {
		snprintf(names[i], sizeof(names[i]), "flag%d", i);
		flags[i] = (struct luge_flag){names[i], 0, NULL, "", luge_flag_switch, &is_set[i]};
	}
	operands = luge_flags_parse(&command, LUGE_COUNT_OF(argv) - 1, argv, flags, more);
	for (int i = 0; i < MANY; i++)
		assert_int_equal(is_set[i], i == MANY - 1);
	assert_string_equal(text, "value");
	assert_int_equal(operands.count, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_command_can_have_any_number_of_flags),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
