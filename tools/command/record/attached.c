#include "command/record/attached.h"

#include <limits.h>
#include <stdlib.h>

#include "command/record/resolve.h"
#include "options/output_path.h"
#include "options/units.h"

const char *luge_flag_pid(const struct luge_flag *flag, const char *text)
{
	uint64_t pid;

	if (luge_parse_count(luge_span_of(text), &pid) < 0 || !pid || pid > INT_MAX)
		return "use the id of one process, as pgrep gives it";
	*(pid_t *)flag->target = (pid_t)pid;
	return NULL;
}

const char *luge_flag_lifetime(const struct luge_flag *flag, const char *text)
{
	const char *advice = luge_flag_duration(flag, text);

	return advice || *(uint64_t *)flag->target ? advice : "use a time above zero, such as 10s";
}

void luge_attached_check(const struct luge_command *command, const struct luge_settings *settings,
			 const char *output)
{
	if (luge_output_socket(output) || luge_output_is_shared(output))
		luge_misuse(command,
			    "-p writes a file of its own, and the output is %s; use -o DIR",
			    output);
	if (settings->snapshot_keep != LUGE_KEEP_FIRST)
		luge_misuse(
			command,
			"-p keeps only the first snapshots; drop --snapshot-keep, and raise --snapshot-limit");
}

struct luge_attachment *luge_attached_prepare(const struct luge_attach_choice *choice,
					      const struct luge_settings *settings,
					      const struct luge_symbol_files *extra)
{
	struct luge_attachment *attachment =
		luge_attachment_open(choice->pid, choice->ignores_seccomp);
	luge_loaded_files modules = {0};

	luge_attachment_list_modules(attachment, &modules);
	luge_resolve_patterns_in(settings, &modules, extra);
	for (size_t i = 0; i < modules.count; i++) {
		free(modules.items[i].path);
		free(modules.items[i].name);
	}
	free(modules.items);
	luge_attachment_load(attachment);
	return attachment;
}
