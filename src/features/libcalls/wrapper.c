#include "features/libcalls/wrapper.h"

#include <errno.h>
#include <sys/syscall.h>

#include "features/libcalls/locks.h"
#include "os/kernel.h"
#include "os/syscall.h"
#include "os/task.h"
#include "queue/cursor.h"
#include "record/process.h"
#include "trampolines/events.h"

static bool has_captures;
/* A thread may come with a stub from an earlier recording, in one that has no library calls. */
static atomic_bool is_wanted;

void luge_wrapper_init(bool captures)
{
	has_captures = captures;
	is_wanted = true;
}

/* The C library's id is among the thread's variables, so a child that shares them has another. */
static bool owns_cursor(void)
{
	return !luge_cursor.is_shared || (uint32_t)LUGE_SYSCALL(gettid, 0) == luge_task_libc_id();
}

/*
 * A library call alone gives no thread a ring, and no forked child a trace. The position is 0
 * inside the agent too. Once the recording has had to stop, calls go on to be counted as lost.
 */
static bool is_thread_recording(void)
{
	return luge_cursor.position && luge_current_phase() >= LUGE_PHASE_OPEN &&
	       luge_process_is_recording() && owns_cursor();
}

static bool can_futex_wait(int operation)
{
	switch (operation & FUTEX_CMD_MASK) {
	case FUTEX_WAIT:
	case FUTEX_WAIT_BITSET:
	case FUTEX_WAIT_REQUEUE_PI:
	case FUTEX_LOCK_PI:
	case FUTEX_LOCK_PI2:
		return true;
	default:
		return false;
	}
}

static void record(unsigned kind, uint32_t function, uint64_t sp)
{
	luge_events_record_call(luge_slot_word(kind, function), sp);
}

static void capture(const struct luge_wrapped_call *call, unsigned kind, unsigned index,
		    uint64_t value)
{
	luge_events_record(luge_slot_make_capture(kind, index, call->function, call->sp, value));
}

/* The upper half of an int's register is undefined. */
static uint64_t widen(uint64_t value)
{
	return (uint64_t)(int64_t)(int32_t)value;
}

static uint64_t subject_of(const struct luge_wrapped_call *call, enum luge_libcall_subject subject)
{
	if (subject == LUGE_SUBJECT_DESCRIPTOR || subject == LUGE_SUBJECT_PROCESS)
		return widen(call->arguments[0]);
	return call->arguments[subject == LUGE_SUBJECT_FUTEX];
}

static uint64_t result_of(uint64_t value, enum luge_libcall_result result)
{
	if (result != LUGE_RESULT_LONG && result != LUGE_RESULT_ADDRESS)
		value = widen(value);
	if (result == LUGE_RESULT_ERROR)
		return -value;
	if ((result == LUGE_RESULT_INT || result == LUGE_RESULT_LONG) && value == UINT64_MAX)
		return (uint64_t)-(int64_t)errno;
	return value;
}

static void enter(struct luge_wrapped_call *call, enum luge_libcall_index function, uint32_t holder)
{
	const struct luge_libcall *libcall = &luge_libcalls[function];

	call->function = LUGE_FIRST_LIBCALL + function;
	if (has_captures && libcall->subject != LUGE_SUBJECT_NONE)
		capture(call, LUGE_SLOT_ARGUMENT, 0, subject_of(call, libcall->subject));
	if (has_captures && luge_libcall_takes_lock(libcall))
		capture(call, LUGE_SLOT_ARGUMENT, 1, holder);
	record(LUGE_SLOT_ENTRY, call->function, call->sp);
}

/* A call that is not recorded needs the frame only if its return ends a traced function. */
static int pass(bool was_jumped_to)
{
	return was_jumped_to ? LUGE_ROUTE_CALL : LUGE_ROUTE_JUMP;
}

static int begin_lock(struct luge_wrapped_call *call, enum luge_libcall_index function,
		      bool was_jumped_to)
{
	/* The loader may be binding the slot in another thread, and either value will do. */
	const void *target = __atomic_load_n(call->slot, __ATOMIC_RELAXED);
	uint32_t holder;

	switch (luge_libcall_try_lock(function, target, (void *)call->arguments[0], &holder)) {
	case LUGE_LOCK_TAKEN:
		if (was_jumped_to)
			record(LUGE_SLOT_EXIT, LUGE_FUNCTION_AT_SP, call->sp);
		return LUGE_ROUTE_RETURN;
	case LUGE_LOCK_FREE:
		return pass(was_jumped_to);
	default:
		enter(call, function, holder);
		return LUGE_ROUTE_CALL;
	}
}

/* Any other system call may return twice, or on another stack, so no frame can outlast it. */
static int begin_syscall(struct luge_wrapped_call *call, bool was_jumped_to)
{
	if ((int)call->arguments[0] != SYS_futex) {
		if (was_jumped_to)
			record(LUGE_SLOT_TAIL_OUT, LUGE_FUNCTION_AT_SP, call->sp);
		return LUGE_ROUTE_JUMP;
	}
	if (can_futex_wait((int)call->arguments[2]) && is_thread_recording())
		enter(call, LUGE_LIBCALL_syscall, 0);
	else if (!was_jumped_to)
		return LUGE_ROUTE_JUMP;
	return LUGE_ROUTE_CALL_WITH_7;
}

int luge_wrapper_begin(struct luge_wrapped_call *call, const struct luge_stub_target *target,
		       uint64_t sp)
{
	enum luge_libcall_index function = target->function;
	bool was_jumped_to = luge_cursor_take_jump(sp);

	call->slot = target->slot;
	call->sp = sp;
	call->detach_count = atomic_load_explicit(&luge_detach_count, memory_order_relaxed);
	call->function = LUGE_FUNCTION_AT_SP;
	if (!is_wanted)
		return LUGE_ROUTE_JUMP;
	if (function == LUGE_LIBCALL_syscall)
		return begin_syscall(call, was_jumped_to);
	if (!is_thread_recording())
		return pass(was_jumped_to);
	if (luge_libcall_takes_lock(&luge_libcalls[function]))
		return begin_lock(call, function, was_jumped_to);
	enter(call, function, 0);
	return LUGE_ROUTE_CALL;
}

uint64_t luge_wrapper_end(const struct luge_wrapped_call *call, uint64_t result)
{
	const struct luge_libcall *libcall = luge_libcall_of(call->function);

	/* The call has outlasted its recording. */
	if (call->detach_count != atomic_load_explicit(&luge_detach_count, memory_order_relaxed))
		return result;
	if (libcall && has_captures && libcall->result != LUGE_RESULT_NONE)
		capture(call, LUGE_SLOT_RESULT, 0, result_of(result, libcall->result));
	record(LUGE_SLOT_EXIT, call->function, call->sp);
	return result;
}
