#include "features/budget/usage.h"

#include "base/macros.h"
#include "format/libcalls.h"
#include "os/heap.h"
#include "os/lock.h"

enum {
	READY_EVENTS = 8000,
	/* Calls nested deeper than this within one buffer are not timed. */
	MAX_DEPTH = 1024,
};

/* A slot's time wraps within a year, and a change that is months old then seems yet to come. */
#define LONGEST_WAIT_TICKS (INT64_C(1) << 42)

struct open_call {
	uint64_t sp;
	uint64_t start;
	uint32_t function;
};

/* A rough match of entries and exits, which is all that an average needs. */
struct sampler {
	struct open_call calls[MAX_DEPTH + 1];
	struct open_call *top; /* calls[0] lies above every stack pointer */
	uint64_t first_ticks;
	bool is_jumping;
};

static _Atomic uint64_t untaken_events, untaken_charges, window_events;

static struct luge_lock lock;
static struct {
	struct luge_heap heap;
	struct luge_usage *usages;
	size_t usage_count;
	uint32_t *functions;
	size_t function_count;
	size_t function_capacity;
	uint64_t span;
} sampled;

bool luge_usage_init(void)
{
	/* If a thread of the parent held the lock at the fork, `sampled` may be half changed. */
	bool is_kept = sampled.heap.allocator.resize && luge_lock_try(&lock);

	if (!is_kept) {
		sampled = (typeof(sampled)){0};
		luge_heap_init(&sampled.heap);
	}
	lock = (struct luge_lock){0};
	untaken_events = untaken_charges = 0;
	luge_usage_open();
	luge_usage_close(true);
	return is_kept;
}

static bool add_to_window(uint32_t function)
{
	if (luge_reserve(&sampled.heap.allocator, (void *)&sampled.functions,
			 &sampled.function_capacity, sampled.function_count + 1,
			 sizeof(function)) < 0)
		return false;
	sampled.functions[sampled.function_count++] = function;
	return true;
}

static uint64_t since(uint64_t ticks, uint64_t earlier)
{
	return (uint64_t)LUGE_MAX(luge_ticks_since(ticks, earlier), 0);
}

static void end_calls_below(struct sampler *sampler, uint64_t sp, uint64_t ticks)
{
	for (; sampler->top->sp < sp; sampler->top--)
		sampled.usages[sampler->top->function].duration +=
			since(ticks, sampler->top->start);
}

static void time_event(struct sampler *sampler, const struct luge_slot *slot)
{
	struct open_call call = {luge_slot_sp(slot), luge_slot_ticks(slot),
				 luge_slot_function(slot)};
	unsigned kind = luge_slot_kind(slot);

	if (kind == LUGE_SLOT_ENTRY) {
		end_calls_below(sampler, call.sp + !sampler->is_jumping, call.start);
		if (sampler->top < &sampler->calls[MAX_DEPTH]) {
			*++sampler->top = call;
			sampled.usages[call.function].calls++;
		}
	} else if (kind != LUGE_SLOT_TAIL_INTO) {
		end_calls_below(sampler, call.sp, call.start);
		if (sampler->top == sampler->calls)
			sampled.usages[call.function].duration +=
				since(call.start, sampler->first_ticks);
		end_calls_below(sampler, call.sp + 1, call.start);
	}
	sampler->is_jumping = kind == LUGE_SLOT_TAIL_INTO;
}

/* Whether the event was recorded before its function was last muted or unmuted. */
static bool is_outdated(const struct luge_usage *usage, const struct luge_slot *slot)
{
	int64_t age = luge_ticks_since(usage->changed_at, luge_slot_ticks(slot));

	return usage->changed_at && age > 0 && age < LONGEST_WAIT_TICKS;
}

static void sample_event(struct sampler *sampler, const struct luge_slot *slot)
{
	uint32_t function = luge_slot_function(slot);
	struct luge_usage *usage;

	if (function >= sampled.usage_count &&
	    luge_reserve(&sampled.heap.allocator, (void *)&sampled.usages, &sampled.usage_count,
			 (size_t)function + 1, sizeof(*usage)) < 0)
		return;
	usage = &sampled.usages[function];
	time_event(sampler, slot);
	if (is_outdated(usage, slot))
		return;
	if (usage->window_events || add_to_window(function))
		usage->window_events++;
}

static void sample(const struct luge_slot *slots, size_t count)
{
	struct sampler sampler;
	uint64_t last_ticks = 0, events = 0;

	sampler.top = sampler.calls;
	sampler.top->sp = UINT64_MAX;
	sampler.is_jumping = false;
	for (const struct luge_slot *slot = slots; slot < slots + count; slot++) {
		/* A library call cannot be muted, and its id is too high for the table. */
		if (!luge_slot_is_event(luge_slot_kind(slot)) ||
		    luge_slot_function(slot) >= LUGE_FIRST_LIBCALL)
			continue;
		last_ticks = luge_slot_ticks(slot);
		if (!events++)
			sampler.first_ticks = last_ticks;
		sample_event(&sampler, slot);
	}
	if (!events)
		return;
	end_calls_below(&sampler, UINT64_MAX, last_ticks);
	sampled.span += since(last_ticks, sampler.first_ticks);
	window_events += events;
}

void luge_usage_feed(const struct luge_slot *slots, size_t count)
{
	/* The agent's own slots cost at least as much as events. */
	atomic_fetch_add_explicit(&untaken_events, count, memory_order_relaxed);
	if (!luge_lock_try(&lock))
		return;
	sample(slots, count);
	luge_lock_release(&lock);
}

void luge_usage_charge(uint64_t ticks)
{
	atomic_fetch_add_explicit(&untaken_charges, ticks, memory_order_relaxed);
}

uint64_t luge_usage_take_events(void)
{
	return atomic_exchange_explicit(&untaken_events, 0, memory_order_relaxed);
}

uint64_t luge_usage_take_charges(void)
{
	return atomic_exchange_explicit(&untaken_charges, 0, memory_order_relaxed);
}

bool luge_usage_is_ready(void)
{
	return window_events >= READY_EVENTS;
}

struct luge_window luge_usage_open(void)
{
	luge_lock_acquire(&lock);
	return (struct luge_window){sampled.usages,         sampled.usage_count, sampled.functions,
				    sampled.function_count, window_events,       sampled.span};
}

void luge_usage_close(bool restart)
{
	while (restart && sampled.function_count)
		sampled.usages[sampled.functions[--sampled.function_count]].window_events = 0;
	if (restart)
		window_events = sampled.span = 0;
	luge_lock_release(&lock);
}
