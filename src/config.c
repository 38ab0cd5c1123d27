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
#include "platform/heap.h"

/* The smallest ring that keeps a drain's fixed costs low; it still fits a core's cache. */
#define INLINE_RING_BYTES (256 * LUGE_KIB)
#define HELPER_RING_BYTES LUGE_MIB
#define HELPER_BUFFERS 4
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

static void size_buffers(struct luge_config *config)
{
	uint64_t asked = config->settings.buffer_bytes;

	config->wants_helper = config->settings.drain == LUGE_DRAIN_THREAD;
	if (!asked)
		asked = config->wants_helper ? HELPER_RING_BYTES : INLINE_RING_BYTES;
	config->ring_bytes = (size_t)luge_power_of_two(asked);
	config->buffer_bytes =
		LUGE_MIN(config->ring_bytes / (config->wants_helper ? HELPER_BUFFERS : 1),
			 (size_t)LUGE_BUFFER_MAX_SLOTS * LUGE_SLOT_BYTES);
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
	luge_filter_init(&config->filter, &heap.allocator);
	if (luge_filter_add_settings(&config->filter, &config->settings, &problem) < 0) {
		luge_log(LUGE_LOG_WARN, "%s; the program runs untraced", problem.text);
		return false;
	}
	size_buffers(config);
	gather_facts(executable);
	if (variables.failed || config->facts.failed) {
		luge_log(LUGE_LOG_WARN, "out of memory; the program runs untraced");
		return false;
	}
	return true;
}
