#include "features/budget/usage.h"

#include "base/macros.h"
#include "features/budget/stalls.h"
#include "format/libcalls.h"
#include "format/wait.h"
#include "os/heap.h"
#include "os/lock.h"

enum {
	READY_EVENTS = 8000,
	/* Calls nested deeper than this within one buffer are not timed. */
	MAX_DEPTH = 1024,
	/* Of the calls that are open as a buffer begins, so many of the innermost are followed. */
	INHERITED_DEPTH = 64,
	/* At this many calls a function's figures are halved, so that they follow the program. */
	RECENT_CALLS = 1 << 16,
};

/* A slot's time wraps within a year, and a change that is months old then seems yet to come. */
#define LONGEST_WAIT_TICKS (INT64_C(1) << 42)

struct open_call {
	uint64_t sp;
	uint64_t start;
	uint64_t waited_before_ns; /* in the window */
	uint32_t function;
	bool is_entered; /* in this buffer */
};

/* A rough match of entries and exits, which is all that an average needs. */
struct sampler {
	struct open_call calls[MAX_DEPTH + 1];
	struct open_call *top; /* calls[0] lies above every stack pointer */
	/* It never goes back, though a sample can be older than an exact time before it. */
	uint64_t last_ticks;
	uint64_t paused_ticks;
	bool is_jumping;
};

static _Atomic uint64_t untaken_events, untaken_charges;
/* The window's events that are not outdated. */
static _Atomic uint64_t fresh_events;

static struct luge_lock lock;
static struct {
	struct luge_heap heap;
	struct luge_usage *usages;
	size_t usage_count;
	uint32_t *functions;
	size_t function_count;
	size_t function_capacity;
	uint64_t events;
	uint64_t span;
	uint64_t waited_ns;
	uint64_t stall_ticks;
} sampled;

bool luge_usage_init(uint64_t stall_ticks)
{
	/* If a thread of the parent held the lock at the fork, `sampled` may be half changed. */
	bool is_kept = sampled.heap.allocator.resize && luge_lock_try(&lock);

	if (!is_kept) {
		sampled = (typeof(sampled)){0};
		luge_heap_init(&sampled.heap);
	}
	sampled.stall_ticks = stall_ticks;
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

struct luge_usage *luge_usage_of(uint32_t function)
{
	/* A library call cannot be muted, and its id is too high for the table. */
	if (function >= LUGE_FIRST_LIBCALL ||
	    (function >= sampled.usage_count &&
	     luge_reserve(&sampled.heap.allocator, (void *)&sampled.usages, &sampled.usage_count,
			  (size_t)function + 1, sizeof(*sampled.usages)) < 0))
		return NULL;
	return &sampled.usages[function];
}

static void end_calls_below(struct sampler *sampler, uint64_t sp, uint64_t ticks)
{
	for (; sampler->top->sp < sp; sampler->top--) {
		const struct open_call *call = sampler->top;
		struct luge_usage *usage = &sampled.usages[call->function];
		uint64_t duration = since(ticks, call->start);

		usage->duration += duration;
		if (duration < sampled.stall_ticks)
			continue;
		usage->was_slow = true;
		/* Its waits were seen as gaps. No gap ends with the kind that names it here. */
		if (call->is_entered)
			luge_stalls_see(duration, luge_slot_word(LUGE_SLOT_MOMENT, call->function),
					sampled.waited_ns - call->waited_before_ns);
	}
}

static void count_call(struct luge_usage *usage, uint32_t caller)
{
	size_t i = 0;

	while (i < LUGE_USAGE_CALLERS && usage->callers[i] && usage->callers[i] != caller)
		i++;
	if (i < LUGE_USAGE_CALLERS)
		usage->callers[i] = caller;
	if (++usage->calls < RECENT_CALLS)
		return;
	usage->calls /= 2;
	usage->duration /= 2;
	usage->self /= 2;
	usage->self_steps /= 2;
}

/* Returns the time since the previous slot. */
static uint64_t step_to(struct sampler *sampler, const struct luge_slot *slot)
{
	uint64_t ticks = since(luge_slot_ticks(slot), sampler->last_ticks);

	sampler->last_ticks += ticks;
	return ticks;
}

/* Time with no call open goes to the id 0, which is no function's. */
static void time_event(struct sampler *sampler, const struct luge_slot *slot)
{
	uint64_t step = step_to(sampler, slot);
	struct open_call call = {luge_slot_sp(slot), sampler->last_ticks, sampled.waited_ns,
				 luge_slot_function(slot), true};
	struct luge_usage *running = &sampled.usages[sampler->top->function];
	unsigned kind = luge_slot_kind(slot);

	running->self += step;
	running->self_steps++;
	if (kind == LUGE_SLOT_ENTRY) {
		end_calls_below(sampler, call.sp + !sampler->is_jumping, call.start);
		if (sampler->top < &sampler->calls[MAX_DEPTH]) {
			count_call(&sampled.usages[call.function], sampler->top->function);
			*++sampler->top = call;
		}
	} else if (kind != LUGE_SLOT_TAIL_INTO) {
		end_calls_below(sampler, call.sp + 1, call.start);
	}
	sampler->is_jumping = kind == LUGE_SLOT_TAIL_INTO;
}

/* Neither a pause nor a gap that had a wait is the running function's own work. */
static void time_interruption(struct sampler *sampler, const struct luge_slot *slot)
{
	switch (luge_slot_kind(slot)) {
	case LUGE_SLOT_PAUSE_BEGIN:
		sampled.usages[sampler->top->function].self += step_to(sampler, slot);
		break;
	case LUGE_SLOT_PAUSE_END:
		sampler->paused_ticks += step_to(sampler, slot);
		break;
	case LUGE_SLOT_WAIT:
		step_to(sampler, slot);
		sampled.waited_ns += luge_wait_ns(luge_slot_wait(slot));
		break;
	default:
		break;
	}
}

/* Whether the event was recorded before its function was last muted or unmuted. */
static bool is_outdated(const struct luge_usage *usage, const struct luge_slot *slot)
{
	int64_t age = luge_ticks_since(usage->changed_at, luge_slot_ticks(slot));

	return usage->changed_at && age > 0 && age < LONGEST_WAIT_TICKS;
}

/* Returns whether the event counts against its function. */
static bool sample_event(struct sampler *sampler, const struct luge_slot *slot,
			 struct luge_usage *usage)
{
	time_event(sampler, slot);
	if (is_outdated(usage, slot) ||
	    (!usage->window_events && !add_to_window(luge_slot_function(slot))))
		return false;
	usage->window_events++;
	return true;
}

static void begin_sampling(struct sampler *sampler, const struct luge_stack *open, uint64_t ticks)
{
	size_t depth = open ? open->depth : 0;

	sampler->top = sampler->calls;
	*sampler->top = (struct open_call){.sp = UINT64_MAX};
	sampler->last_ticks = ticks;
	sampler->paused_ticks = 0;
	sampler->is_jumping = false;
	for (size_t i = depth - LUGE_MIN(depth, INHERITED_DEPTH) + 1; i <= depth; i++) {
		const struct luge_frame *frame = &open->frames[i];

		if (!frame->is_cut && luge_usage_of(frame->function))
			*++sampler->top = (struct open_call){
				.sp = frame->sp, .start = ticks, .function = frame->function};
	}
}

static void sample(const struct luge_slot *slots, size_t count, const struct luge_stack *open)
{
	struct sampler sampler;
	uint64_t first_ticks = 0, events = 0, fresh = 0;

	for (const struct luge_slot *slot = slots; slot < slots + count; slot++) {
		struct luge_usage *usage;

		if (!luge_slot_is_event(luge_slot_kind(slot))) {
			if (events)
				time_interruption(&sampler, slot);
			continue;
		}
		if (!events)
			begin_sampling(&sampler, open, first_ticks = luge_slot_ticks(slot));
		usage = luge_usage_of(luge_slot_function(slot));
		if (!usage)
			continue;
		events++;
		fresh += sample_event(&sampler, slot, usage);
	}
	if (!events)
		return;
	end_calls_below(&sampler, UINT64_MAX, sampler.last_ticks);
	sampled.span += since(sampler.last_ticks, first_ticks + sampler.paused_ticks);
	sampled.events += events;
	fresh_events += fresh;
}

void luge_usage_feed(const struct luge_slot *slots, size_t count, const struct luge_stack *open)
{
	/* The agent's own slots cost at least as much as events. */
	atomic_fetch_add_explicit(&untaken_events, count, memory_order_relaxed);
	if (!luge_lock_try(&lock))
		return;
	sample(slots, count, open);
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
	return fresh_events >= READY_EVENTS;
}

struct luge_window luge_usage_open(void)
{
	luge_lock_acquire(&lock);
	return (struct luge_window){sampled.usages,         sampled.usage_count, sampled.functions,
				    sampled.function_count, sampled.events,      sampled.span,
				    sampled.waited_ns};
}

void luge_usage_close(bool restart)
{
	while (restart && sampled.function_count)
		sampled.usages[sampled.functions[--sampled.function_count]].window_events = 0;
	if (restart)
		fresh_events = sampled.events = sampled.span = sampled.waited_ns = 0;
	luge_lock_release(&lock);
}
