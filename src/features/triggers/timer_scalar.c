#include "clock/clock.h"
#include "features/triggers/allowance.h"
#include "features/triggers/timer.h"
#include "modules/repatch.h"
#include "os/signals.h"
#include "patch/decode.h"
#include "patch/tails.h"
#include "queue/cursor.h"
#include "record/process.h"
#include "record/stamps.h"

enum {
	OPEN_CALLS_MAX = 16,
};

struct luge_timer luge_timer;

/* Found by stack pointer, and in no order. */
static LUGE_PER_THREAD struct luge_timed_call open_calls[OPEN_CALLS_MAX];
/* Those calls are on this thread's stack. Any other stack may move to another thread. */
static LUGE_PER_THREAD struct luge_timed_thread thread;

/* The trigger that names the function, or NULL. */
static const struct luge_trigger *trigger_for(uint32_t function)
{
	const struct luge_triggers *triggers = luge_timer.triggers;
	uint8_t number = luge_id_table_get(&luge_timer.trigger_numbers, function);

	/* Pairs with the fence in replace_triggers(): a number of a new list comes with that list.
	 */
	atomic_thread_fence(memory_order_acquire);
	return number && number <= triggers->count && triggers == luge_timer.triggers
		       ? &triggers->items[number - 1]
		       : NULL;
}

static uint32_t change_count(void)
{
	return atomic_load_explicit(&luge_start_stop_count, memory_order_relaxed);
}

static struct luge_timed_call *find(uint64_t sp)
{
	for (size_t i = 0; i < OPEN_CALLS_MAX; i++) {
		if (LUGE_OWN(open_calls)[i].sp == sp)
			return &LUGE_OWN(open_calls)[i];
	}
	return NULL;
}

/* A free entry; or else the deepest call, which is the likeliest to be short, or dead. */
static struct luge_timed_call *lowest(void)
{
	struct luge_timed_call *found = LUGE_OWN(open_calls);

	for (size_t i = 1; i < OPEN_CALLS_MAX && found->sp; i++) {
		if (LUGE_OWN(open_calls)[i].sp < found->sp)
			found = &LUGE_OWN(open_calls)[i];
	}
	return found;
}

/*
 * Takes out the latest call at this stack pointer. A coroutine's stack can be an array on this
 * thread's, and then a call that another thread has entered there is later than this one's.
 */
static bool take(uint64_t sp, struct luge_timed_call *call)
{
	struct luge_timed_call *own = find(sp);

	if (own) {
		luge_timed_call_copy(call, own);
		own->sp = 0;
	}
	return luge_coroutine_calls_take((uintptr_t)sp, call) || own;
}

static bool is_on_own_stack(uint64_t sp)
{
	return sp - LUGE_OWN(thread).stack.low < LUGE_OWN(thread).stack.bytes;
}

/* The innermost call that is open on the thread's own stack, or NULL. */
static struct luge_timed_call *innermost(void)
{
	struct luge_timed_call *found = NULL;

	for (size_t i = 0; i < OPEN_CALLS_MAX; i++) {
		if (LUGE_OWN(open_calls)[i].sp &&
		    (!found || LUGE_OWN(open_calls)[i].sp < found->sp))
			found = &LUGE_OWN(open_calls)[i];
	}
	return found;
}

/* Whichever function has the next event at that call's level, the event comes here. */
static void watch_innermost(void)
{
	const struct luge_timed_call *call = innermost();

	luge_cursor.watched_sp = call ? (uintptr_t)call->sp : UINTPTR_MAX;
}

static void put(const struct luge_timed_call *call)
{
	if (is_on_own_stack(call->sp))
		luge_timed_call_copy(lowest(), call);
	else
		luge_coroutine_calls_put(call);
}

static void on_entry(uint32_t function, uint64_t sp)
{
	struct luge_timed_call call;

	/* A tail callee goes on under the call that jumped to it. */
	if (take(sp, &call) && call.has_jumped && call.change_count == change_count()) {
		call.has_jumped = false;
		put(&call);
		return;
	}
	if (!trigger_for(function))
		return;
	if (!LUGE_OWN(thread).serial && luge_current_phase() == LUGE_PHASE_OPEN)
		luge_slow_path_enter(luge_timer_find_thread_callback, &LUGE_OWN(thread));
	call.sp = sp;
	call.function = function;
	call.has_jumped = false;
	call.change_count = change_count();
	call.thread_serial = LUGE_OWN(thread).serial;
	call.entry_position = luge_cursor.position;
	call.entry_ticks = luge_clock_ticks();
	call.entry_ns = luge_clock_monotonic_ns();
	put(&call);
}

/* A jump to a function whose exits are hooked, and will end this call. */
static void on_jump(uint64_t sp)
{
	struct luge_timed_call call;

	if (take(sp, &call)) {
		call.has_jumped = true;
		put(&call);
	}
}

static void end_call(const struct luge_timed_call *call)
{
	struct luge_firing firing;

	firing.call = call;
	firing.thread = &LUGE_OWN(thread);
	firing.trigger = trigger_for(call->function);
	firing.now_ns = luge_clock_monotonic_ns();
	firing.duration_ns = firing.now_ns - call->entry_ns;
	if (firing.trigger && firing.duration_ns >= firing.trigger->min_ns &&
	    call->change_count == change_count() && luge_current_phase() == LUGE_PHASE_OPEN) {
		firing.exit_ticks = luge_clock_ticks();
		firing.exit_position = luge_cursor.position;
		if (luge_allowance_admits(firing.now_ns, firing.duration_ns))
			luge_slow_path_enter(luge_timer_fire_callback, &firing);
		else
			luge_allowance_hold_back(call->function, firing.duration_ns);
	}
}

/* The function's exit, or a jump after which its end cannot be seen. */
static void on_exit_event(uint64_t sp)
{
	struct luge_timed_call call;

	if (take(sp, &call))
		end_call(&call);
}

/* A coroutine's stack or a signal stack can be an array in a frame of the thread's own. */
static bool proves_frames_dead(uint64_t sp)
{
	return is_on_own_stack(sp) && !luge_stamps_may_be_coroutine(sp) &&
	       !luge_signals_are_on_their_stack();
}

/* Ends the calls below the stack pointer, which an exception or longjmp has left. */
static void unwind(uint64_t sp)
{
	struct luge_timed_call *open = innermost(), call;

	if (!open || open->sp >= sp || !proves_frames_dead(sp))
		return;
	for (; open && open->sp < sp; open = innermost()) {
		luge_timed_call_copy(&call, open);
		open->sp = 0;
		end_call(&call);
	}
}

/* Follows the call at this stack pointer through an event of any function. */
static void follow(unsigned kind, uint64_t sp)
{
	struct luge_timed_call *open = find(sp);

	if (!open)
		return;
	if (kind == LUGE_SLOT_TAIL_INTO)
		open->has_jumped = true;
	else if (kind == LUGE_SLOT_ENTRY && open->has_jumped)
		open->has_jumped = false;
	else
		on_exit_event(sp);
}

void luge_timer_on_watched_event(uint32_t word, uint64_t sp)
{
	if (luge_agent_is_entered() || !luge_thread_has_variables())
		return;
	unwind(sp);
	follow((uint8_t)word, sp);
	watch_innermost();
}

/* A call that is still among `open_calls` has been followed as a watched event already. */
void luge_timer_after_event(const struct luge_registers *registers, unsigned kind)
{
	uint64_t sp = luge_decode_sp(registers);

	if (luge_agent_is_entered() || !luge_thread_has_variables() || find(sp))
		return;
	if (kind == LUGE_SLOT_ENTRY)
		on_entry(luge_word_function(luge_decode_word(registers)), sp);
	else if (kind != LUGE_SLOT_EXIT && luge_tail_is_direct(registers))
		on_jump(sp);
	else
		on_exit_event(sp);
	watch_innermost();
}
