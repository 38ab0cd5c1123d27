/* LUGE_WAITS: says how much of a gap between two events a thread was runnable, or blocked. */
#include "features/waits/waits.h"

#include "clock/clock.h"
#include "features/waits/run_queue.h"
#include "os/threading.h"
#include "record/feature.h"
#include "record/gaps.h"
#include "record/process.h"

enum {
	/* Leaving the processor and coming back takes about this long. */
	LEAST_GAP_NS = 4000,
	STILL_PERIODS = 2,
	/* For struct luge_wait_limits. */
	ALWAYS_READ_NS = 60000,
	MOST_UNREAD_NS = 300000,
	/* At those limits, readings can cost this part of a program's time. */
	READINGS_PPM = 100000,
	MOST_STRETCH = 10,
};

/* A budget stretches both limits, since muting cannot make readings any rarer. */
static uint32_t stretch(void)
{
	uint64_t budget_ppm = luge_config.settings.budget_ppm;

	return budget_ppm ? (uint32_t)LUGE_MIN(LUGE_MAX(READINGS_PPM / budget_ppm, 1), MOST_STRETCH)
			  : 1;
}

static void begin_trace(bool is_child)
{
	luge_wait_limits.process_id = luge_process_id();
	luge_run_queues_reset();
	if (is_child)
		return;
	luge_wait_limits.tick_ns = (LUGE_NS_PER_SECOND << LUGE_TICK_FRACTION_BITS) /
				   LUGE_MAX(luge_clock_ticks_in(LUGE_NS_PER_SECOND), 1);
	if (luge_config.needs.samples)
		luge_wait_limits.surely_still_ns =
			STILL_PERIODS * luge_config.settings.sample_period_ns;
	luge_wait_limits.always_read_ns =
		LUGE_MAX((uint64_t)stretch() * ALWAYS_READ_NS, luge_wait_limits.surely_still_ns);
	luge_wait_limits.most_unread_ns = stretch() * MOST_UNREAD_NS;
	luge_gaps_set_least(LUGE_MAX(luge_clock_ticks_in(LEAST_GAP_NS), 1));
}

/* A process's first thread has a past, and while it is alone it can open a file unnoticed. */
static void begin_thread(void)
{
	bool is_alone = luge_is_single_threaded();

	if (is_alone)
		luge_run_queue_open_callback(NULL);
	luge_waits_begin_thread(is_alone);
	luge_run_queue_close();
}

static void end_thread(void)
{
	luge_waits_end_thread();
	luge_run_queue_close();
	LUGE_OWN(luge_run_queue_file) = LUGE_RUN_QUEUE_REFUSED;
}

static int configure(const struct luge_settings *settings, struct luge_needs *needs,
		     struct luge_problem *problem)
{
	(void)problem;
	needs->waits =
		settings->waits && luge_settings_want_times(settings) && luge_clock_thread_ns();
	return needs->waits;
}

const struct luge_feature luge_waits_feature = {
	.configure = configure,
	.on_trace = begin_trace,
	.explain_gap = luge_waits_explain_gap,
	.on_detach = luge_run_queues_reset,
	.on_thread = begin_thread,
	.on_thread_end = end_thread,
	.on_pause = luge_waits_end_pause,
	.on_blocked_pause = luge_waits_discount,
};
