#include "record/stamps.h"

#include "clock/clock.h"
#include "format/slot.h"
#include "queue/sample.h"
#include "record/config.h"
#include "record/thread_state.h"

enum {
	/* Reading the clock for this many events costs about what waking the helper does. */
	EVENTS_BEFORE_WAKING = 128,
};

/* A longer lag means that the next sample is overdue. */
static uint64_t usual_lag_max;
/* Some thread has left its own stack. */
static atomic_bool has_other_stacks;
/* They only move apart. */
static atomic_uintptr_t coroutines_low = UINTPTR_MAX, coroutines_high;

/* A signal handler may change these midway. That costs precision or speed, and no event. */
static LUGE_PER_THREAD struct {
	uint64_t latest_exact_ticks;
	uint64_t off_stack_ticks; /* of its latest event on another stack, until a sample follows */
	/* The cursor has these, but for a while after a jump or an event on another stack. */
	size_t stack_bytes;
	uintptr_t jump_sp; /* of the outermost jump that it is following, or 0 */
	uint32_t unsampled_events;
} stamps;

/* An event after one on another stack must not seem earlier, so it waits for a later sample. */
static void note_other_stack(uint64_t ticks)
{
	if (!atomic_load_explicit(&has_other_stacks, memory_order_relaxed))
		atomic_store_explicit(&has_other_stacks, true, memory_order_relaxed);
	luge_cursor.sampled_bytes = 0;
	LUGE_OWN(stamps).off_stack_ticks = ticks;
}

static void note_own_stack(unsigned kind, uint64_t sp)
{
	bool ends_call = kind == LUGE_SLOT_EXIT || kind == LUGE_SLOT_TAIL_OUT;
	uint64_t word = luge_sample_load();

	if (sp + ends_call > LUGE_OWN(stamps).jump_sp)
		LUGE_OWN(stamps).jump_sp = 0;
	if (!luge_sample_is_current(word) ||
	    luge_ticks_since(luge_sample_ticks(word), LUGE_OWN(stamps).off_stack_ticks) > 0)
		LUGE_OWN(stamps).off_stack_ticks = 0;
	if (!LUGE_OWN(stamps).jump_sp && !LUGE_OWN(stamps).off_stack_ticks)
		luge_cursor.sampled_bytes = LUGE_OWN(stamps).stack_bytes;
}

uint64_t luge_stamp_exactly(unsigned kind, uint64_t sp)
{
	uint64_t ticks = luge_clock_ticks();

	if (!luge_config.needs.samples)
		return ticks;
	if ((uintptr_t)sp - luge_cursor.sampled_low >= LUGE_OWN(stamps).stack_bytes)
		note_other_stack(ticks);
	else if (luge_cursor.sampled_bytes != LUGE_OWN(stamps).stack_bytes)
		note_own_stack(kind, sp);
	return LUGE_OWN(stamps).latest_exact_ticks = ticks;
}

uint64_t luge_stamp_event(unsigned kind, uint64_t sp)
{
	uint64_t word;

	if ((uintptr_t)sp - luge_cursor.sampled_low >= luge_cursor.sampled_bytes)
		return luge_stamp_exactly(kind, sp);
	word = luge_sample_load();
	if (luge_sample_state_of(word) == LUGE_SAMPLE_UNSEEN)
		luge_sample_set_state(word, LUGE_SAMPLE_SEEN);
	if (luge_sample_is_current(word))
		return luge_sample_ticks(word);
	LUGE_OWN(stamps).unsampled_events += luge_sample_state_of(word) == LUGE_SAMPLE_ASLEEP;
	return LUGE_OWN(stamps).latest_exact_ticks = luge_clock_ticks();
}

/* Events at that stack pointer or above are then outside the sampled range. */
void luge_stamps_follow_jump(uint64_t sp)
{
	uintptr_t offset = (uintptr_t)sp - luge_cursor.sampled_low;

	if (offset >= LUGE_OWN(stamps).stack_bytes)
		return;
	LUGE_OWN(stamps).jump_sp =
		LUGE_OWN(stamps).jump_sp ? LUGE_OWN(stamps).jump_sp : (uintptr_t)sp;
	luge_cursor.sampled_bytes = LUGE_MIN(luge_cursor.sampled_bytes, offset);
}

void luge_stamps_set_usual_lag(uint64_t ticks)
{
	usual_lag_max = ticks;
}

/* How far the thread's slots are behind the clock, whether the latest was sampled or exact. */
static uint64_t lag_at(uint64_t now)
{
	uint64_t word = luge_sample_load();
	int64_t since_sample, since_exact;

	if (!luge_sample_is_current(word))
		return 0;
	since_sample = luge_ticks_since(now, luge_sample_ticks(word));
	since_exact = LUGE_OWN(stamps).latest_exact_ticks
			      ? luge_ticks_since(now, LUGE_OWN(stamps).latest_exact_ticks)
			      : INT64_MAX;
	return (uint64_t)LUGE_MAX(LUGE_MIN(since_sample, since_exact), 0);
}

static uint64_t if_overdue(uint64_t lag)
{
	return lag > usual_lag_max ? lag : 0;
}

uint64_t luge_stamps_overdue_lag(uint64_t ticks)
{
	return if_overdue(lag_at(ticks));
}

bool luge_stamps_want_samples(void)
{
	if (LUGE_OWN(stamps).unsampled_events < EVENTS_BEFORE_WAKING)
		return false;
	LUGE_OWN(stamps).unsampled_events = 0;
	return true;
}

void luge_stamps_begin_section(void)
{
	luge_section->lag_ticks =
		luge_sample_is_current(luge_sample_load()) ? lag_at(luge_clock_ticks()) : 0;
}

uint64_t luge_stamps_catch_up(void)
{
	uint64_t lag = if_overdue(luge_section->lag_ticks);

	luge_section->lag_ticks -= lag;
	return lag;
}

uint64_t luge_stamp_with_lag(uint64_t ticks)
{
	return ticks - luge_section->lag_ticks;
}

uint64_t luge_stamp_in_section(uint64_t ticks)
{
	return LUGE_OWN(stamps).latest_exact_ticks = luge_stamp_with_lag(ticks);
}

/* Another thread may come to run on an array in one of this thread's frames. */
void luge_stamps_note_coroutine(uint64_t low, uint64_t bytes)
{
	uintptr_t seen_low = coroutines_low, seen_high = coroutines_high;

	while (low < seen_low &&
	       !atomic_compare_exchange_weak(&coroutines_low, &seen_low, (uintptr_t)low))
		;
	while (low + bytes > seen_high &&
	       !atomic_compare_exchange_weak(&coroutines_high, &seen_high,
					     (uintptr_t)(low + bytes)))
		;
	atomic_store_explicit(&has_other_stacks, true, memory_order_relaxed);
	if ((uintptr_t)low - luge_cursor.sampled_low < LUGE_OWN(stamps).stack_bytes)
		luge_cursor.sampled_bytes = LUGE_OWN(stamps).stack_bytes = 0;
}

bool luge_stamps_may_be_coroutine(uint64_t sp)
{
	return sp >= coroutines_low && sp < coroutines_high;
}

void luge_stamps_begin_thread(struct luge_stack_bounds stack)
{
	if (!luge_config.needs.samples)
		return;
	LUGE_OWN(stamps).jump_sp = 0;
	LUGE_OWN(stamps).stack_bytes = stack.bytes ? stack.bytes : SIZE_MAX;
	luge_cursor.sampled_low = stack.bytes ? stack.low : 0;
	luge_cursor.sampled_bytes = LUGE_OWN(stamps).stack_bytes;
	/* Its stack may have been a coroutine's until just now, and must seem to begin later. */
	if (atomic_load_explicit(&has_other_stacks, memory_order_relaxed))
		luge_section->lag_ticks = 0;
}

void luge_stamps_after_fork_child(void)
{
	luge_section->lag_ticks = 0;
}
