#include "agent/variables.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "agent/features.h"
#include "options/resolved.h"
#include "options/xray_options.h"
#include "os/heap.h"
#include "os/log.h"
#include "record/facts.h"

static struct luge_heap heap;
static struct luge_bytes variables; /* terminated "LUGE_NAME=value" entries */
static struct luge_bytes xray_variables;
static bool were_given; /* and then the program has no say */

void luge_variables_capture(void)
{
	variables.allocator = xray_variables.allocator = luge_heap_init(&heap);
	for (char **entry = environ; *entry; entry++) {
		if (luge_settings_owns(*entry))
			luge_bytes_put_text(&variables, *entry);
		if (luge_xray_options_own(*entry))
			luge_bytes_put_text(&xray_variables, *entry);
	}
}

void luge_variables_give(struct luge_input given)
{
	variables.allocator = xray_variables.allocator = luge_heap_init(&heap);
	were_given = true;
	for (const char *entry; *(entry = luge_input_text(&given));)
		luge_bytes_put_text(&variables, entry);
}

static struct luge_input entries(void)
{
	return (struct luge_input){.data = variables.data, .size = variables.size};
}

static int add_proposed_variables(void)
{
	struct luge_bytes all = {.allocator = &heap.allocator};
	struct luge_problem problem;
	int error;

	luge_bytes_put(&all, xray_variables.data, xray_variables.size);
	luge_bytes_put(&all, variables.data, variables.size);
	variables.failed |= xray_variables.failed || all.failed;
	error = luge_features_propose_settings(
		(struct luge_input){.data = all.data, .size = all.size}, &variables, &problem);
	luge_bytes_release(&all);
	if (error == -EINVAL)
		luge_log(LUGE_LOG_WARN, "%s; the program runs untraced", problem.text);
	return error;
}

static bool parse_variables(struct luge_settings *settings)
{
	struct luge_problem problem;
	bool usable = true;

	/* Twice, so that LUGE_LOG governs the complaints about the others. */
	luge_settings_init(settings);
	for (struct luge_input input = entries(); input.size;)
		luge_settings_apply(settings, luge_input_text(&input), &problem);
	luge_log_set_level(settings->log);

	for (struct luge_input input = entries(); input.size;) {
		int error = luge_settings_apply(settings, luge_input_text(&input), &problem);

		if (error == -ENOENT)
			luge_log(LUGE_LOG_WARN, "%s", problem.text);
		else if (error)
			luge_log(LUGE_LOG_WARN, "%s; the program runs untraced", problem.text);
		usable = usable && (!error || error == -ENOENT);
	}
	return usable;
}

/* The first sleds may come with a plugin, after the program has changed directory. */
static void anchor_filter_file(struct luge_settings *settings)
{
	const char *folder = luge_facts()->folder;
	struct luge_bytes path = {.allocator = &heap.allocator};

	if (!settings->filter_file || settings->filter_file[0] == '/')
		return;
	luge_bytes_put(&path, folder, strlen(folder));
	luge_bytes_put(&path, "/", 1);
	luge_bytes_put_text(&path, settings->filter_file);
	if (!path.failed)
		settings->filter_file = (const char *)path.data;
}

/* luge record removes the file as it ends, and a daemon can start programs after that. */
static void load_resolved(const char *path)
{
	int error = path ? luge_resolved_load(path, &heap.allocator) : 0;

	if (error)
		luge_log(
			LUGE_LOG_WARN,
			"cannot read %s: %s; patterns do not match by debug files here; for a program that outlives luge record, use luge list --write-filter",
			path, luge_error_text(error));
}

int luge_variables_parse(struct luge_settings *settings)
{
	int error = were_given ? 0 : add_proposed_variables();

	if (error || !parse_variables(settings))
		return error ? error : -EINVAL;
	anchor_filter_file(settings);
	load_resolved(settings->resolved);
	return 0;
}

bool luge_variables_add_to_facts(void)
{
	for (struct luge_input input = entries(); input.size;)
		luge_facts_add("setting", luge_input_text(&input));
	return !variables.failed && !luge_facts()->pairs.failed;
}
