#include "agent/activation.h"

#include <errno.h>
#include <stdio.h>

#include "agent/features.h"
#include "agent/variables.h"
#include "clock/clock.h"
#include "elf/llvm_runtime.h"
#include "modules/selected.h"
#include "options/output_path.h"
#include "os/log.h"
#include "os/machine.h"
#include "os/memory.h"
#include "queue/cursor.h"
#include "record/build_hash.h"
#include "record/destination.h"
#include "record/facts.h"
#include "record/process.h"
#include "trace/metadata.h"
#include "trampolines/cost.h"
#include "trampolines/table.h"
#include "writers/modes.h"

/* Smaller would raise a drain's fixed costs, and larger would pause a thread for over 100 us. */
#define INLINE_RING_BYTES (128 * LUGE_KIB)
#define LARGER_RING_BYTES LUGE_MIB
#define HELPER_BUFFERS 4

struct first_sleds {
	const char *executable;
	const struct luge_image *image;
};

static enum {
	UNTRIED,
	POSTPONED, /* by a feature */
	SETTLED,
} progress;

static const struct luge_mode_ops *const modes[] = {
	[LUGE_MODE_TRACE] = &luge_trace_mode,
	[LUGE_MODE_RING] = &luge_ring_mode,
	[LUGE_MODE_PROFILE] = &luge_profile_mode,
	[LUGE_MODE_COUNT] = &luge_count_mode,
};

static void choose_threads(struct luge_config *config)
{
	bool drains = config->mode->drains;
	unsigned asked = config->settings.drain;

	config->wants_helper = config->needs.helper || (drains && asked == LUGE_DRAIN_THREAD);
	config->helper_drains = config->wants_helper && drains && asked != LUGE_DRAIN_INLINE;
}

static void size_rings(struct luge_config *config)
{
	size_t buffers =
		LUGE_MAX(config->mode->least_buffers, config->helper_drains ? HELPER_BUFFERS : 0U);
	uint64_t asked = config->settings.buffer_bytes;

	if (!buffers)
		return;
	if (!asked)
		asked = buffers > 1 ? LARGER_RING_BYTES : INLINE_RING_BYTES;
	config->ring_bytes = (size_t)luge_power_of_two(asked);
	config->buffers_per_ring = buffers;
}

/* Returns false, after saying why, if the program must run untraced. */
static bool configure(struct luge_config *config, const char *executable)
{
	struct luge_problem problem;

	config->is_attached = luge_destination_given();
	if (!config->is_attached && luge_llvm_runtime_goes_unseen()) {
		luge_log(
			LUGE_LOG_WARN,
			"the program has LLVM's XRay runtime, and loads libluge.so too late to share the sleds with it; it runs untraced; preload libluge.so");
		return false;
	}
	if (luge_settings_check(&config->settings, &problem) < 0 ||
	    luge_features_configure(config, &problem) < 0 ||
	    luge_selected_load(&config->settings, &problem) < 0) {
		luge_log(LUGE_LOG_WARN, "%s; the program runs untraced", problem.text);
		return false;
	}
	config->mode = modes[config->settings.mode];
	config->is_shared = luge_output_is_shared(config->settings.output);
	choose_threads(config);
	size_rings(config);
	luge_facts_gather(executable);
	if (luge_variables_add_to_facts())
		return true;
	luge_log(LUGE_LOG_WARN, "out of memory; the program runs untraced");
	return false;
}

static void add_number_to_facts(const char *key, uint64_t number)
{
	char text[24];

	snprintf(text, sizeof(text), "%llu", (unsigned long long)number);
	luge_facts_add(key, text);
}

static void describe_times(struct luge_config *config)
{
	config->event_ticks = luge_cost_of_first_event();
	add_number_to_facts("event_milliticks", (uint64_t)(config->event_ticks * 1000));
	if (config->needs.samples)
		add_number_to_facts("sample_period_ns", config->settings.sample_period_ns);
	if (config->needs.waits)
		luge_facts_add("waits", "on");
}

static void activate(void *context)
{
	const struct first_sleds *first = context;
	struct luge_config *config = &luge_config;
	int error = luge_variables_parse(&config->settings);

	progress = error == -EAGAIN ? POSTPONED : SETTLED;
	if (error)
		return;
	luge_metadata_init();
	if (!configure(config, first->executable))
		return;
	if (config->is_shared)
		luge_destination_set_build_hash(
			luge_build_hash_of_run(first->image, &luge_selected.filter));
	luge_clock_init(config->settings.clock);
	luge_trampoline_table_init(config->is_shared);
	if (config->needs.later_filters)
		luge_islands_vary_tails();
	luge_memory_wipe_on_fork(&luge_hot_state, sizeof(luge_hot_state));
	if (config->ring_bytes)
		describe_times(config);
	luge_process_begin();
}

bool luge_activate(const char *executable, const struct luge_image *image)
{
	if (progress == UNTRIED) {
		luge_machine_init();
		if (!luge_workspaces_init(luge_page_bytes(), luge_packer_bytes())) {
			luge_log(LUGE_LOG_WARN, "out of memory; the program runs untraced");
			progress = SETTLED;
		}
	}
	if (progress != SETTLED)
		luge_run_on_agent_stack(activate, &(struct first_sleds){executable, image});
	return luge_process_is_active();
}
