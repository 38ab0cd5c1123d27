/* The agent's variables as flags. A flag sets its variable in this process's environment. */
#pragma once

#include "command/flags.h"
#include "options/filter_file.h"

/*
 * Parses the command's own flags, and those of the variables in `variables`, a list that ends with
 * NULL; or of all variables, if that is NULL. Then fills in the settings and the filter from the
 * whole environment. Exits on a bad value.
 */
struct luge_operands luge_settings_flags_parse(const struct luge_command *command, int argc,
					       char **argv, const struct luge_flag *flags,
					       const char *const *variables,
					       struct luge_settings *settings,
					       struct luge_name_filter *filter);
