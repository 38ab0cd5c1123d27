#include "record/section.h"

#include "clock/clock.h"
#include "queue/cursor.h"
#include "record/gaps.h"
#include "record/stamps.h"

/* More than the frames between luge_agent_enter() and the switch of stacks. */
#define STACK_PROBE_BYTES 512

/* Overflows the stack now, if at all: with SIGSEGV blocked the program could not recover. */
__attribute__((noinline)) static void probe_stack(void)
{
	volatile char room[STACK_PROBE_BYTES];

	room[0] = 0;
	(void)room[0];
}

static void begin_pause(struct luge_pause_start *pause)
{
	pause->ticks = pause->processor_ns = pause->gap_ticks = 0;
	/* With no position there is no ring to record a pause in, and there may be no clock. */
	if (!luge_cursor.position)
		return;
	pause->ticks = luge_clock_ticks();
	luge_switches_read(&pause->switches);
	pause->off_ns = luge_clock_monotonic_ns();
	pause->processor_ns = luge_clock_thread_ns();
	pause->off_ns -= pause->processor_ns;
	/* The mask is 0 in count mode, and in a forked child, whose ring is still its parent's. */
	if (atomic_load_explicit(&luge_hot_state.ring_mask, memory_order_relaxed))
		pause->gap_ticks =
			luge_gap_before(luge_cursor.position, luge_stamp_with_lag(pause->ticks));
}

static void forget_earlier_recording(void)
{
	luge_cursor.position = 0;
	luge_cursor.ring_mask = luge_cursor.sampled_bytes = 0;
	luge_cursor.watched_sp = UINTPTR_MAX;
	luge_cursor.events_until_retry = luge_cursor.retry_events = 0;
	luge_cursor.detach_count = (uint16_t)luge_detach_count;
	luge_variables_distance = 0;
}

bool luge_agent_enter(struct luge_agent_section *section)
{
	if (luge_section)
		return false;
	probe_stack();
	section->mask = luge_signals_block();
	if (luge_cursor.detach_count != (uint16_t)luge_detach_count)
		forget_earlier_recording();
	section->workspace = NULL;
	luge_section = section;
	luge_stamps_begin_section();
	begin_pause(&section->pause);
	section->position = luge_cursor.position;
	luge_cursor.position = 0;
	return true;
}

void luge_agent_leave(const struct luge_agent_section *section)
{
	luge_cursor.position = section->position;
	luge_section = NULL;
	luge_signals_restore(section->mask);
}

void luge_agent_call(void (*function)(void))
{
	struct luge_agent_section section;

	if (luge_agent_enter(&section)) {
		function();
		luge_agent_leave(&section);
	}
}

bool luge_agent_is_entered(void)
{
	return luge_section;
}

uint64_t *luge_agent_saved_position(void)
{
	return &luge_section->position;
}

struct luge_pause_start *luge_agent_pause_start(void)
{
	return &luge_section->pause;
}
