#include "record/config.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "elf/llvm_runtime.h"
#include "format/layout.h"
#include "options/arguments.h"
#include "options/filter_file.h"
#include "options/output_path.h"
#include "options/xray_options.h"
#include "os/heap.h"
#include "os/log.h"

/* Smaller would raise a drain's fixed costs, and larger would pause a thread for over 100 us. */
#define INLINE_RING_BYTES (128 * LUGE_KIB)
#define LARGER_RING_BYTES LUGE_MIB
#define HELPER_BUFFERS 4
/* Ring mode gives up its history a buffer at a time. */
#define RING_BUFFERS 8
#define COMMAND_LINE_MAX_BYTES (64 * LUGE_KIB)

struct luge_config luge_config;

static struct luge_heap heap;
static struct luge_bytes variables; /* terminated "LUGE_NAME=value" entries */
static struct luge_bytes xray_variables;
static char folder[PATH_MAX];
static struct utsname machine;

void luge_config_capture(void)
{
	variables.allocator = xray_variables.allocator = luge_heap_init(&heap);
	for (char **entry = environ; *entry; entry++) {
		if (luge_settings_owns(*entry))
			luge_bytes_put_text(&variables, *entry);
		if (luge_xray_options_own(*entry))
			luge_bytes_put_text(&xray_variables, *entry);
	}
	if (LUGE_SYSCALL(getcwd, folder, sizeof(folder)) < 0 || folder[0] != '/')
		memcpy(folder, ".", sizeof("."));
	luge_file_identify(AT_FDCWD, "/", &luge_config.root);
}

static struct luge_input entries(void)
{
	return (struct luge_input){.data = variables.data, .size = variables.size};
}

/* In a program that has LLVM's runtime, they are meant for that. */
static bool add_xray_variables(void)
{
	struct luge_problem problem;

	if (!xray_variables.size || luge_llvm_runtime_is_linked())
		return true;
	luge_bytes_put(&xray_variables, variables.data, variables.size);
	variables.failed |= xray_variables.failed;
	if (!luge_xray_options_translate(
		    (struct luge_input){.data = xray_variables.data, .size = xray_variables.size},
		    &variables, &problem))
		return true;
	luge_log(LUGE_LOG_WARN, "%s; the program runs untraced", problem.text);
	return false;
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
	struct luge_bytes path = {.allocator = &heap.allocator};

	if (!settings->filter_file || settings->filter_file[0] == '/')
		return;
	luge_bytes_put(&path, folder, strlen(folder));
	luge_bytes_put(&path, "/", 1);
	luge_bytes_put_text(&path, settings->filter_file);
	if (!path.failed)
		settings->filter_file = (const char *)path.data;
}

static void choose_threads(struct luge_config *config)
{
	const struct luge_settings *settings = &config->settings;
	/* A ring keeps its buffers for as long as it can, and count mode has none. */
	bool drains = settings->mode == LUGE_MODE_TRACE || settings->mode == LUGE_MODE_PROFILE;

	config->wants_control = luge_settings_want_control(settings);
	config->helper_has_duties =
		config->wants_control || config->triggers.count || settings->budget_ppm;
	config->wants_helper = config->helper_has_duties || settings->snapshot_on ||
			       (drains && settings->drain == LUGE_DRAIN_THREAD);
	config->helper_drains =
		config->wants_helper && drains && settings->drain != LUGE_DRAIN_INLINE;
}

static void size_buffers(struct luge_config *config)
{
	size_t buffers = config->helper_drains ? HELPER_BUFFERS : 1;
	uint64_t asked = config->settings.buffer_bytes;

	if (config->settings.mode == LUGE_MODE_RING)
		buffers = RING_BUFFERS;
	if (!asked)
		asked = buffers > 1 ? LARGER_RING_BYTES : INLINE_RING_BYTES;
	config->ring_bytes = (size_t)luge_power_of_two(asked);
	config->buffers_per_ring = buffers;
}

uint64_t luge_config_ring_to_hold(uint64_t bytes)
{
	/* A forked child's positions can jump, and an entry is a slot before its position. */
	bytes = LUGE_MIN(bytes, LUGE_GIB << 20) + LUGE_SLOT_BYTES;
	return luge_power_of_two(
		LUGE_MAX(bytes + bytes / (RING_BUFFERS - 1) + 1, LUGE_RING_MIN_BYTES));
}

static int add_argument_choices(struct luge_config *config)
{
	config->argument_counts.allocator = &heap.allocator;
	for (const char *list = config->settings.args; list && *list;) {
		struct luge_argument_choice choice;

		luge_argument_choice_parse(&choice, luge_list_next(&list));
		if (choice.glob.length)
			luge_bytes_put(&config->argument_counts, &(uint8_t){(uint8_t)choice.count},
				       1);
		if (config->argument_counts.failed ||
		    luge_name_filter_add(&config->lists[LUGE_LIST_ARGS], LUGE_FILTER_ONLY,
					 choice.glob) < 0)
			return -ENOMEM;
	}
	return 0;
}

static int load_lists(struct luge_config *config)
{
	struct luge_name_filter *lists = config->lists;
	int error;

	for (size_t i = 0; i < LUGE_LIST_LIMIT; i++)
		luge_name_filter_init(&lists[i], &heap.allocator);
	error = add_argument_choices(config);
	for (size_t i = 0; i < config->triggers.count && !error; i++)
		error = luge_name_filter_add(&lists[LUGE_LIST_TRIGGERS], LUGE_FILTER_ONLY,
					     config->triggers.items[i].glob);
	if (!error)
		error = luge_name_filter_add_list(&lists[LUGE_LIST_BACKTRACE], LUGE_FILTER_ONLY,
						  config->settings.backtrace);
	return error ? error
		     : luge_name_filter_add_list(&lists[LUGE_LIST_INSIDE], LUGE_FILTER_ONLY,
						 config->settings.inside);
}

static int load_filters(struct luge_config *config, struct luge_problem *problem)
{
	const struct luge_settings *settings = &config->settings;

	luge_name_filter_init(&config->filter, &heap.allocator);
	if (luge_triggers_parse(&config->triggers, settings->snapshot_on, problem) < 0)
		return -EINVAL;
	if (load_lists(config) < 0)
		return luge_problem_set(problem, "there is no memory for the patterns");
	config->sieve = (struct luge_call_filter_record){
		.min_ns = settings->min_time_ns,
		.max_depth = (uint32_t)settings->max_depth,
		.only_inside = !!config->lists[LUGE_LIST_INSIDE].count};
	config->has_sieve =
		config->sieve.min_ns || config->sieve.max_depth || config->sieve.only_inside;
	return luge_name_filter_add_settings(&config->filter, settings, problem);
}

void luge_config_add_fact(const char *key, const char *value)
{
	luge_bytes_put_text(&luge_config.facts, key);
	luge_bytes_put_text(&luge_config.facts, value);
}

static void add_command_line(void)
{
	char *text = luge_allocate(&heap.allocator, COMMAND_LINE_MAX_BYTES);
	ssize_t length =
		text ? luge_file_read("/proc/self/cmdline", text, COMMAND_LINE_MAX_BYTES) : 0;

	if (length <= 0)
		luge_config_add_fact("argument", program_invocation_name);
	for (ssize_t at = 0; at < length; at += (ssize_t)strlen(text + at) + 1)
		luge_config_add_fact("argument", text + at);
	luge_release(&heap.allocator, text, COMMAND_LINE_MAX_BYTES);
}

static void gather_facts(const char *executable)
{
	LUGE_SYSCALL(uname, &machine);
	luge_config.host = machine.nodename;
	luge_config.folder = folder;
	luge_config.program = luge_base_name(executable);
	luge_config.facts.allocator = &heap.allocator;
	luge_config_add_fact("version", LUGE_VERSION);
	luge_config_add_fact("host", machine.nodename);
	luge_config_add_fact("machine", machine.machine);
	luge_config_add_fact("executable", executable);
	add_command_line();
	for (struct luge_input input = entries(); input.size;)
		luge_config_add_fact("setting", luge_input_text(&input));
}

bool luge_config_load(const char *executable)
{
	struct luge_config *config = &luge_config;
	struct luge_problem problem;

	if (!add_xray_variables() || !parse_variables(&config->settings))
		return false;
	if (luge_llvm_runtime_goes_unseen()) {
		luge_log(
			LUGE_LOG_WARN,
			"the program has LLVM's XRay runtime, and loads libluge.so too late to share the sleds with it; it runs untraced; preload libluge.so");
		return false;
	}
	anchor_filter_file(&config->settings);
	if (luge_settings_check(&config->settings, &problem) < 0 ||
	    load_filters(config, &problem) < 0) {
		luge_log(LUGE_LOG_WARN, "%s; the program runs untraced", problem.text);
		return false;
	}
	config->is_shared = luge_output_is_shared(config->settings.output);
	config->is_recording = config->settings.start;
	config->has_rings = config->settings.mode != LUGE_MODE_COUNT;
	choose_threads(config);
	if (config->has_rings)
		size_buffers(config);
	gather_facts(executable);
	if (variables.failed || config->facts.failed) {
		luge_log(LUGE_LOG_WARN, "out of memory; the program runs untraced");
		return false;
	}
	return true;
}
