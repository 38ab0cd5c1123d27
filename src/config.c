#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "format/layout.h"
#include "log.h"
#include "options/filter_file.h"
#include "options/output_path.h"
#include "platform/heap.h"
#include "writers/writer.h"

/* The smallest ring that keeps a drain's fixed costs low; it still fits a core's cache. */
#define INLINE_RING_BYTES (256 * LUGE_KIB)
#define LARGER_RING_BYTES LUGE_MIB
#define HELPER_BUFFERS 4
/* Ring mode gives up its history a buffer at a time. */
#define RING_BUFFERS 8
#define COMMAND_LINE_MAX_BYTES (64 * LUGE_KIB)

struct luge_config luge_config;

static struct luge_heap heap;
static struct luge_bytes variables; /* terminated "LUGE_NAME=value" entries */
static char folder[PATH_MAX];
static struct utsname machine;

void luge_config_capture(void)
{
	variables.allocator = luge_heap_init(&heap);
	for (char **entry = environ; *entry; entry++) {
		if (luge_settings_owns(*entry))
			luge_bytes_put_text(&variables, *entry);
	}
	if (LUGE_SYSCALL(getcwd, folder, sizeof(folder)) < 0 || folder[0] != '/')
		memcpy(folder, ".", sizeof("."));
	luge_file_identify(AT_FDCWD, "/", &luge_config.root);
}

static struct luge_input entries(void)
{
	return (struct luge_input){.data = variables.data, .size = variables.size};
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
	static const struct luge_writer *const writers[] = {
		[LUGE_MODE_TRACE] = &luge_chunk_writer,
		[LUGE_MODE_RING] = &luge_ring_writer,
		[LUGE_MODE_PROFILE] = &luge_profile_writer,
		[LUGE_MODE_COUNT] = &luge_count_writer,
	};
	const struct luge_settings *settings = &config->settings;

	config->writer = writers[settings->mode];
	config->is_recording = settings->start;
	config->wants_control = luge_settings_want_control(settings);
	config->wants_helper =
		config->wants_control || settings->snapshot_on ||
		(settings->drain == LUGE_DRAIN_THREAD && config->writer->consumes_early);
	config->helper_drains = config->wants_helper && config->writer->consumes_early &&
				settings->drain != LUGE_DRAIN_INLINE;
}

static void size_buffers(struct luge_config *config)
{
	size_t buffers = config->helper_drains ? HELPER_BUFFERS : 1;
	uint64_t asked = config->settings.buffer_bytes;

	if (config->settings.mode == LUGE_MODE_COUNT)
		return;
	if (config->settings.mode == LUGE_MODE_RING)
		buffers = RING_BUFFERS;
	if (!asked)
		asked = buffers > 1 ? LARGER_RING_BYTES : INLINE_RING_BYTES;
	config->ring_bytes = (size_t)luge_power_of_two(asked);
	config->buffer_bytes = LUGE_MIN(config->ring_bytes / buffers,
					(size_t)LUGE_BUFFER_MAX_SLOTS * LUGE_SLOT_BYTES);
}

uint64_t luge_config_ring_to_hold(uint64_t bytes)
{
	/* A forked child's positions can jump, and an entry is a slot before its position. */
	bytes = LUGE_MIN(bytes, LUGE_GIB << 20) + LUGE_SLOT_BYTES;
	return luge_power_of_two(
		LUGE_MAX(bytes + bytes / (RING_BUFFERS - 1) + 1, LUGE_RING_MIN_BYTES));
}

static int load_filters(struct luge_config *config, struct luge_problem *problem)
{
	luge_filter_init(&config->filter, &heap.allocator);
	luge_filter_init(&config->trigger_filter, &heap.allocator);
	if (luge_triggers_parse(&config->triggers, config->settings.snapshot_on, problem) < 0)
		return -EINVAL;
	for (size_t i = 0; i < config->triggers.count; i++) {
		if (luge_filter_add(&config->trigger_filter, LUGE_FILTER_ONLY,
				    config->triggers.items[i].glob) < 0)
			return luge_problem_set(problem, "there is no memory for the triggers");
	}
	return luge_filter_add_settings(&config->filter, &config->settings, problem);
}

static void add_fact(const char *key, const char *value)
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
		add_fact("argument", program_invocation_name);
	for (ssize_t at = 0; at < length; at += (ssize_t)strlen(text + at) + 1)
		add_fact("argument", text + at);
	luge_release(&heap.allocator, text, COMMAND_LINE_MAX_BYTES);
}

static void gather_facts(const char *executable)
{
	LUGE_SYSCALL(uname, &machine);
	luge_config.host = machine.nodename;
	luge_config.folder = folder;
	luge_config.program = luge_base_name(executable);
	luge_config.facts.allocator = &heap.allocator;
	add_fact("version", LUGE_VERSION);
	add_fact("host", machine.nodename);
	add_fact("machine", machine.machine);
	add_fact("executable", executable);
	add_command_line();
	for (struct luge_input input = entries(); input.size;)
		add_fact("setting", luge_input_text(&input));
}

bool luge_config_load(const char *executable)
{
	struct luge_config *config = &luge_config;
	struct luge_problem problem;

	if (!parse_variables(&config->settings))
		return false;
	anchor_filter_file(&config->settings);
	if (luge_settings_check(&config->settings, &problem) < 0 ||
	    load_filters(config, &problem) < 0) {
		luge_log(LUGE_LOG_WARN, "%s; the program runs untraced", problem.text);
		return false;
	}
	config->is_shared = luge_output_is_shared(config->settings.output);
	choose_threads(config);
	size_buffers(config);
	gather_facts(executable);
	if (variables.failed || config->facts.failed) {
		luge_log(LUGE_LOG_WARN, "out of memory; the program runs untraced");
		return false;
	}
	return true;
}
