#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/collect/collector.h"
#include "command/flags.h"
#include "lib/launch/folder.h"
#include "lib/util/alloc.h"
#include "options/units.h"
#include "sinks/protocol.h"

#define SMALLEST_BYTES (64 * LUGE_KIB)
#define LARGEST_BYTES (1024 * LUGE_GIB)

enum {
	DEFAULT_MAX_CLIENTS = 1024,
};

static const char *set_size(const struct luge_flag *flag, const char *text)
{
	uint64_t *bytes = flag->target;

	if (luge_parse_size(luge_span_of(text), bytes) < 0 || *bytes < SMALLEST_BYTES ||
	    *bytes > LARGEST_BYTES)
		return "a size from 64K to 1024G";
	return NULL;
}

static void prepare_folder(const char *folder)
{
	char *inside = luge_xasprintf("%s/.", folder);
	int error = strlen(folder) + NAME_MAX + 1 < PATH_MAX ? 0 : -ENAMETOOLONG;

	luge_folder_make(folder);
	if (!error && access(inside, W_OK | X_OK) < 0)
		error = -errno;
	if (error)
		luge_fail(LUGE_EXIT_FAILURE,
			  "cannot write in %s: %s; choose another folder with -o", folder,
			  luge_error_text(error));
	free(inside);
}

static int run(const struct luge_command *command, int argc, char **argv)
{
	struct luge_collection collection = {.max_bytes = LUGE_PUBLISHED_MAX_BYTES,
					     .max_clients = DEFAULT_MAX_CLIENTS};
	const struct luge_flag flags[] = {
		{"socket", 0, "PATH", "where to listen", luge_flag_text,
		 (void *)&collection.socket_path},
		{"output", 'o', "DIR", "the folder to save traces in", luge_flag_text,
		 (void *)&collection.folder},
		{"max-size", 0, "SIZE", "the most that one trace may take (default: 256M)",
		 set_size, &collection.max_bytes},
		{"max-clients", 0, "N", "how many traces to hold at once (default: 1024)",
		 luge_flag_count, &collection.max_clients},
		{0},
	};
	struct luge_operands operands = luge_flags_parse(command, argc, argv, flags, NULL);

	if (!collection.socket_path || !collection.folder || operands.count)
		luge_misuse(command, "give --socket PATH and -o DIR, and nothing else");
	prepare_folder(collection.folder);
	return luge_collect(&collection) ? 0 : LUGE_EXIT_FAILURE;
}

const struct luge_command luge_collect_command = {
	.name = "collect",
	.summary = "save the traces of processes that have no disk",
	.operands = "--socket PATH -o DIR",
	.description =
		"Receives the trace of each process that runs with LUGE_OUTPUT=unix:PATH, and saves it in DIR\n"
		"once the process is gone, however it ended. Nothing in DIR is replaced. On SIGINT, SIGTERM or\n"
		"SIGHUP it saves what it holds, and exits.",
	.run = run,
};
