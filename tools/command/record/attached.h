/* `luge record -p`: recording a process that is already running. */
#pragma once

#include "command/flags.h"
#include "lib/inject/attachment.h"
#include "lib/symbols/debug_files.h"
#include "options/settings.h"

struct luge_attach_choice {
	pid_t pid; /* 0 without -p */
	uint64_t duration_ns;
	bool ignores_seccomp;
};

const char *luge_flag_pid(const struct luge_flag *flag, const char *text); /* pid_t */
const char *luge_flag_lifetime(const struct luge_flag *flag,
			       const char *text); /* uint64_t, over 0 */

/* Exits if the settings need what only a program that luge starts can have. */
void luge_attached_check(const struct luge_command *command, const struct luge_settings *settings,
			 const char *output);

/* Gets the agent into the process. It exits, and leaves any folder as it is, if that is refused. */
struct luge_attachment *luge_attached_prepare(const struct luge_attach_choice *choice,
					      const struct luge_settings *settings,
					      const struct luge_symbol_files *extra);
