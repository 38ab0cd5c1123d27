#include "lib/launch/repeats.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/load/search.h"

#define PREFIX "run-"
#define FAILED_SUFFIX ".failed"

char *luge_repeat_path(const char *folder, uint64_t number, bool has_failed)
{
	return luge_xasprintf("%s/" PREFIX "%" PRIu64 "%s", folder, number,
			      has_failed ? FAILED_SUFFIX : "");
}

static bool is_run_with_suffix(const char *name, const char *suffix)
{
	struct luge_span number = luge_span_of(name);
	size_t digits = luge_span_skip(&number, PREFIX) ? strspn(number.text, "0123456789") : 0;

	return digits && !strcmp(number.text + digits, suffix);
}

bool luge_is_repeat_name(const char *name)
{
	return is_run_with_suffix(name, "") || is_run_with_suffix(name, FAILED_SUFFIX);
}

static void keep_first(char **kept, const char *path)
{
	if (!*kept)
		*kept = luge_xstrdup(path);
}

/* Recording again into one run's folder leaves run-N.old, which is neither a run nor a stray. */
static void add_entry(struct luge_repeats *repeats, const char *folder, const char *name)
{
	char *path = luge_xasprintf("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
				    name);
	struct stat status;
	bool is_folder = !stat(path, &status) && S_ISDIR(status.st_mode);

	if (is_folder && is_run_with_suffix(name, ""))
		*LUGE_PUSH(&repeats->finished) = luge_xasprintf("%s/", path);
	else if (is_folder && is_run_with_suffix(name, FAILED_SUFFIX))
		keep_first(&repeats->failed, path);
	else if (is_folder ? !is_run_with_suffix(name, ".old") : luge_is_trace_name(name))
		keep_first(&repeats->stray, path);
	free(path);
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

struct luge_repeats luge_repeats_find(const char *folder)
{
	struct luge_repeats repeats = {0};
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_visible, versionsort);

	if (count < 0 && errno == ENOMEM)
		luge_fail_out_of_memory();
	for (int i = 0; i < count; i++) {
		add_entry(&repeats, folder, entries[i]->d_name);
		free(entries[i]);
	}
	free((void *)entries);
	return repeats;
}

void luge_repeats_release(struct luge_repeats *repeats)
{
	for (size_t i = 0; i < repeats->finished.count; i++)
		free(repeats->finished.items[i]);
	free((void *)repeats->finished.items);
	free(repeats->failed);
	free(repeats->stray);
}
