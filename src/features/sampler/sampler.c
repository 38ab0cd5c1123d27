/*
 * LUGE_CLOCK=sampled: the helper reads the clock for all threads (queue/sample.h). It sleeps while
 * events are few, and they then read the clock themselves, which is both cheaper and exact.
 */
#include <errno.h>

#include "clock/clock.h"
#include "features/sampler/starvation.h"
#include "modules/name_list.h"
#include "os/task.h"
#include "queue/sample.h"
#include "record/feature.h"
#include "record/stamps.h"

enum {
	/* It goes to sleep unless this many of so many samples in a row were seen by some event. */
	JUDGED_SAMPLES = 20,
	LEAST_SEEN_SAMPLES = 10,
	/* The longest interval between samples, and some time for the helper to wake. */
	USUAL_LAG_PERIODS = 2,
};

enum {
	HOOKS = LUGE_INTEREST_ENTRY | LUGE_INTEREST_EXIT | LUGE_INTEREST_TAIL,
};

static struct luge_name_list timed_names;
static uint64_t period_ns;

/* The helper's own. */
static struct {
	uint64_t due_ns;
	uint64_t random;
	unsigned sample_count; /* since it last judged whether to sleep */
	unsigned seen_count;
} pace;

/* From half a period to one and a half, so that samples cannot fall into step with a loop. */
static uint64_t draw_interval_ns(void)
{
	pace.random = pace.random * UINT64_C(6364136223846793005) + 1;
	return period_ns / 2 + (pace.random >> 32) % period_ns;
}

static bool is_stale(uint64_t word, uint64_t now_ticks)
{
	return luge_ticks_since(now_ticks, luge_sample_ticks(word)) >
	       (int64_t)luge_clock_ticks_in(LUGE_STARVED_PERIODS * period_ns);
}

static void note_gap(uint64_t word, uint64_t now_ticks)
{
	luge_starvation_note_gap(
		now_ticks - (uint64_t)luge_ticks_since(now_ticks, luge_sample_ticks(word)),
		now_ticks);
}

/* A sample that no event saw has given no call a wrong time, however long it lasted. */
static void account_for(uint64_t word, uint64_t now_ticks)
{
	int64_t ticks = luge_ticks_since(now_ticks, luge_sample_ticks(word));
	bool was_seen = luge_sample_state_of(word) == LUGE_SAMPLE_SEEN;

	if (!luge_sample_is_current(word) || ticks < 0)
		return;
	if (!is_stale(word, now_ticks))
		luge_starvation_note_sample((uint64_t)ticks);
	else if (was_seen)
		note_gap(word, now_ticks);
	pace.seen_count += was_seen;
}

static bool is_idle(void)
{
	bool is_seldom_seen = pace.seen_count < LEAST_SEEN_SAMPLES;

	if (++pace.sample_count <= JUDGED_SAMPLES)
		return false;
	pace.sample_count = pace.seen_count = 0;
	return is_seldom_seen;
}

/* Returns whether it goes on. */
static bool take_sample(void)
{
	bool goes_on = !is_idle();
	uint64_t word, ticks;

	do {
		word = luge_sample_load();
		ticks = luge_clock_ticks();
	} while (!luge_sample_replace(word, ticks,
				      goes_on ? LUGE_SAMPLE_UNSEEN : LUGE_SAMPLE_ASLEEP));
	account_for(word, ticks);
	return goes_on;
}

static void set_state(enum luge_sample_state state)
{
	while (!luge_sample_set_state(luge_sample_load(), state))
		;
}

static long serve(void)
{
	uint64_t word = luge_sample_load(), now_ns;

	if (luge_current_phase() != LUGE_PHASE_OPEN)
		set_state(LUGE_SAMPLE_ASLEEP);
	if (luge_current_phase() != LUGE_PHASE_OPEN ||
	    luge_sample_state_of(word) == LUGE_SAMPLE_ASLEEP)
		return 0;
	now_ns = luge_clock_monotonic_ns();
	if (luge_sample_is_current(word) && now_ns < pace.due_ns)
		return (long)(pace.due_ns - now_ns);
	if (!take_sample())
		return 0;
	/* Counting from when it was due keeps the mean period, though waking takes a while. */
	if (now_ns - pace.due_ns > period_ns / 4)
		pace.due_ns = now_ns;
	pace.due_ns += draw_interval_ns();
	return (long)(pace.due_ns - now_ns);
}

/* A thread that finds the helper starved has all events read the clock until that is back. */
static void check_on_helper(uint64_t begin_ticks)
{
	uint64_t word = luge_sample_load();

	if (luge_sample_state_of(word) == LUGE_SAMPLE_SEEN && is_stale(word, begin_ticks) &&
	    luge_sample_set_state(word, LUGE_SAMPLE_OFF))
		note_gap(word, luge_clock_ticks());
}

static void begin_service(void)
{
	pace = (typeof(pace)){.random = luge_clock_ticks()};
	luge_task_wake_promptly();
}

static void end_service(void)
{
	set_state(LUGE_SAMPLE_OFF);
}

static void begin_trace(bool is_child)
{
	if (is_child)
		luge_starvation_after_fork_child();
	else
		luge_stamps_set_usual_lag(luge_clock_ticks_in(USUAL_LAG_PERIODS * period_ns));
}

static void mark_named(struct luge_function *function, uint32_t id)
{
	(void)id;
	function->interest |= HOOKS;
}

/* Hooked sleds read the clock. A function that another feature hooks at all is timed throughout. */
static void mark_timed(struct luge_module *module, const struct luge_image *image)
{
	(void)image;
	luge_name_list_each(&timed_names, module, mark_named);
	for (size_t i = 0; i < module->table.count; i++) {
		struct luge_function *function = &module->table.functions[i];

		if (function->interest & HOOKS) {
			function->interest |= HOOKS;
			function->flags |= LUGE_FUNCTION_TIMED;
		}
	}
}

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	if (!luge_settings_want_samples(settings))
		return 0;
	period_ns = settings->sample_period_ns;
	needs->helper = needs->samples = true;
	luge_name_list_init(&timed_names, "LUGE_TIMED");
	return luge_name_list_add_all(&timed_names, settings->timed, problem) < 0 ? -EINVAL : 1;
}

const struct luge_feature luge_sampler_feature = {
	.configure = configure,
	.on_trace = begin_trace,
	.on_module = mark_timed,
	.on_pause = check_on_helper,
	.on_helper_start = begin_service,
	.on_helper_wake = serve,
	.on_helper_end = end_service,
	.lost_without_helper = "sampled clock",
};
