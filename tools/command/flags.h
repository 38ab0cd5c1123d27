/* Command-line flags. A table of them drives parsing, help, the man page and completion. */
#pragma once

#include <stddef.h>

#include "command/command.h"

struct luge_flag {
	const char *name;
	char letter; /* or 0 */
	/* What the help calls the value; NULL for a switch. For a choice, "one|two|three". */
	const char *value;
	const char *help;
	/* Stores the value in the target. Returns NULL, or advice on what it accepts. */
	const char *(*set)(const struct luge_flag *flag, const char *text);
	void *target;
};

const char *luge_flag_switch(const struct luge_flag *flag, const char *text); /* bool */
const char *luge_flag_text(const struct luge_flag *flag, const char *text);   /* const char * */
const char *luge_flag_choice(const struct luge_flag *flag, const char *text); /* unsigned */
const char *luge_flag_count(const struct luge_flag *flag, const char *text);  /* uint64_t, over 0 */
const char *luge_flag_duration(const struct luge_flag *flag,
			       const char *text); /* uint64_t, in ns */

/* A flag that takes on or off may also stand alone, for on. */
bool luge_flag_value_is_optional(const struct luge_flag *flag);

struct luge_operands {
	char **items; /* followed by NULL */
	size_t count;
};

/*
 * Each table ends with a zeroed flag; `more` may be NULL. On --help or a usage error it prints the
 * help or the error, and exits.
 */
struct luge_operands luge_flags_parse(const struct luge_command *command, int argc, char **argv,
				      const struct luge_flag *flags, const struct luge_flag *more);

/* Says what is wrong and how to get help, and exits. */
_Noreturn void luge_misuse(const struct luge_command *command, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
