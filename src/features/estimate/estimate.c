/*
 * Keeps the header's struct luge_costs up to date, from which readers estimate what tracing cost.
 * The machine's speed changes, and so does the number of busy threads. So both are measured now and
 * then in a pause, and each measure counts for the slots that were recorded since the one before.
 */
#include "clock/clock.h"
#include "os/lock.h"
#include "record/feature.h"
#include "record/helper.h"
#include "record/section.h"
#include "trace/trace.h"
#include "trampolines/cost.h"

enum {
	/* The next measure is due after this part of all slots so far, within the two limits. */
	INTERVAL_DIVISOR = 8,
	LEAST_INTERVAL_SLOTS = 1 << 14,
	MOST_INTERVAL_SLOTS = 1 << 21,
	/* The kernel knows another running thread's processor time only to its latest tick. */
	LEAST_SPELL_NS = 20000000,
};

struct weighted_mean {
	double sum;
	double slots;
};

/* Since the latest measure. Threads add to these in any order. */
static _Atomic uint64_t new_slots, new_pauses, new_paused_ticks;
static _Atomic uint64_t interval_slots;

static struct {
	struct luge_lock lock; /* only ever tried */
	struct weighted_mean event_ticks, paused_ticks, serial_share;
	uint64_t spell_began_ns;
	uint64_t spell_began_processor_ns;
} measures;

/* Of the thread's previous pause. */
static LUGE_PER_THREAD uint64_t counted_position;

static double add_to_mean(struct weighted_mean *mean, double value, double slots)
{
	mean->sum += value * slots;
	mean->slots += slots;
	return mean->sum / mean->slots;
}

static void publish(uint16_t *field, double ratio)
{
	double thousandths = LUGE_MAX(LUGE_MIN(ratio * LUGE_COSTS_UNIT, UINT16_MAX), 1);

	__atomic_store_n(field, (uint16_t)thousandths, __ATOMIC_RELAXED);
}

static void begin_spell(uint64_t now_ns)
{
	measures.spell_began_ns = now_ns;
	measures.spell_began_processor_ns = luge_clock_processor_ns() - luge_helper_processor_ns();
}

/* Threads that take turns delay the run by the sum of their costs, and N at once by an Nth. */
static void measure_overlap(struct luge_costs *costs)
{
	uint64_t now_ns = luge_clock_monotonic_ns(), began_ns = measures.spell_began_ns;
	uint64_t used_before_ns = measures.spell_began_processor_ns;
	double busy_threads;

	if (now_ns - began_ns < LEAST_SPELL_NS)
		return;
	begin_spell(now_ns);
	busy_threads = (double)(int64_t)(measures.spell_began_processor_ns - used_before_ns) /
		       (double)(now_ns - began_ns);
	publish(&costs->serial_share,
		add_to_mean(&measures.serial_share, 1 / LUGE_MAX(busy_threads, 1),
			    measures.event_ticks.slots - measures.serial_share.slots));
}

static void measure(void)
{
	struct luge_costs *costs = &luge_trace_header()->costs;
	double slots = (double)atomic_exchange(&new_slots, 0), event_ticks, paused_ticks;

	if (slots == 0)
		return;
	event_ticks = luge_cost_of_event() +
		      luge_cost_around_pause() * (double)atomic_exchange(&new_pauses, 0) / slots;
	event_ticks = add_to_mean(&measures.event_ticks, event_ticks, slots);
	paused_ticks = add_to_mean(&measures.paused_ticks,
				   (double)atomic_exchange(&new_paused_ticks, 0) / slots, slots);
	publish(&costs->event_factor, event_ticks / luge_config.event_ticks);
	publish(&costs->pause_factor, paused_ticks / event_ticks);
	measure_overlap(costs);
	interval_slots = (uint64_t)LUGE_MIN(measures.event_ticks.slots / INTERVAL_DIVISOR,
					    MOST_INTERVAL_SLOTS);
}

static void count_pause(uint64_t begin_ticks)
{
	uint64_t position = *luge_agent_saved_position();
	uint64_t slots = (position - LUGE_OWN(counted_position)) / LUGE_SLOT_BYTES;

	LUGE_OWN(counted_position) = position;
	/* Every buffer has a pause, so a longer step is the thread's first in this ring. */
	if (slots > LUGE_CHUNK_MAX_SLOTS)
		return;
	new_pauses++;
	new_paused_ticks +=
		(uint64_t)LUGE_MAX(luge_ticks_since(luge_clock_ticks(), begin_ticks), 0);
	slots += atomic_fetch_add(&new_slots, slots);
	if (slots >= LEAST_INTERVAL_SLOTS && slots >= interval_slots &&
	    luge_lock_try(&measures.lock)) {
		measure();
		luge_lock_release(&measures.lock);
	}
}

static void begin_trace(bool is_child)
{
	(void)is_child;
	measures = (typeof(measures)){0};
	new_slots = new_pauses = new_paused_ticks = interval_slots = 0;
	if (luge_config.ring_bytes)
		begin_spell(luge_clock_monotonic_ns());
}

const struct luge_feature luge_estimate_feature = {
	.on_trace = begin_trace,
	.on_pause = count_pause,
};
