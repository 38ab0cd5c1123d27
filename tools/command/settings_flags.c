#include "command/settings_flags.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/util/alloc.h"

struct binding {
	const struct luge_command *command;
	const struct luge_option *option;
	char *help;
	bool was_given;
};

static const char *set_variable(const struct luge_flag *flag, const char *text)
{
	struct binding *binding = flag->target;
	const struct luge_option *option = binding->option;
	bool adds = binding->was_given && option->is_list;
	char *value =
		adds ? luge_xasprintf("%s,%s", getenv(option->variable), text) : luge_xstrdup(text);
	char *shown_as = luge_xasprintf("--%s", flag->name);
	struct luge_settings ignored;
	struct luge_problem problem;

	if (luge_settings_set(&ignored, option, shown_as, value, &problem) < 0)
		luge_misuse(binding->command, "%s", problem.text);
	setenv(option->variable, value, 1);
	binding->was_given = true;
	free(shown_as);
	free(value);
	return NULL;
}

static bool is_listed(const char *const *variables, const char *entry)
{
	size_t length = strcspn(entry, "=");

	for (const char *const *variable = variables; variable && *variable; variable++) {
		if (!strncmp(*variable, entry, length) && !(*variable)[length])
			return true;
	}
	return !variables;
}

static void read_environment(const char *const *variables, struct luge_settings *settings,
			     struct luge_name_filter *filter)
{
	struct luge_problem problem;

	/* The agent warns of unknown names itself. */
	luge_settings_init(settings);
	for (char **entry = environ; *entry; entry++) {
		if (is_listed(variables, *entry) &&
		    luge_settings_apply(settings, *entry, &problem) == -EINVAL)
			luge_fail(LUGE_EXIT_USAGE, "%s", problem.text);
	}
	luge_name_filter_init(filter, &luge_libc_allocator);
	filter->knows_sources = true;
	if (luge_settings_check(settings, &problem) < 0 ||
	    luge_name_filter_add_settings(filter, settings, &problem) < 0)
		luge_fail(LUGE_EXIT_USAGE, "%s", problem.text);
}

static size_t count_options(void)
{
	size_t count = 0;

	while (luge_options[count].variable)
		count++;
	return count;
}

struct luge_operands luge_settings_flags_parse(const struct luge_command *command, int argc,
					       char **argv, const struct luge_flag *flags,
					       const char *const *variables,
					       struct luge_settings *settings,
					       struct luge_name_filter *filter)
{
	struct binding *bindings = luge_xcalloc(count_options(), sizeof(*bindings));
	struct luge_flag *more = luge_xcalloc(count_options() + 1, sizeof(*more));
	struct luge_operands operands;
	size_t count = 0;

	for (const struct luge_option *option = luge_options; option->variable; option++) {
		const char *initial = option->default_text;

		if (!is_listed(variables, option->variable))
			continue;
		bindings[count] = (struct binding){
			command, option,
			luge_xasprintf("%s\n(%s%s%s)", option->help, option->variable,
				       initial ? "; default: " : "", initial ? initial : ""),
			false};
		more[count] = (struct luge_flag){option->flag,  0,
						 option->value, bindings[count].help,
						 set_variable,  &bindings[count]};
		count++;
	}
	operands = luge_flags_parse(command, argc, argv, flags, more);
	while (count)
		free(bindings[--count].help);
	free(bindings);
	free(more);
	read_environment(variables, settings, filter);
	return operands;
}
