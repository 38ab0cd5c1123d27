/*
 * The time that a thread was off its processor is the wall time less its processor time, since the
 * previous reading. Each reading is a system call, so most of this file is about taking few.
 */
#include "base/map.h"
#include "clock/clock.h"
#include "features/waits/run_queue.h"
#include "features/waits/waits.h"
#include "format/libcalls.h"
#include "os/syscall.h"

enum {
	/* Less than this is the skew between the two clocks, or an interrupt. */
	LEAST_WAIT_NS = 1500,
	/* A gap this long is always read. So is one after this much time in gaps that were not. */
	ALWAYS_READ_NS = 60000,
	MOST_UNREAD_NS = 300000,
	/* Other gaps are read until so many in a row, at one place in the code, have had no wait.
	 */
	PLACE_BITS = 4,
	PATIENCE_BITS = 4,
	PATIENCE = (1 << PATIENCE_BITS) - 1,
	/* The run queue is read after this much waiting. Shorter waits are split as the last were.
	 */
	MOST_UNSPLIT_NS = 500000,
	SHARE_BITS = 10,
	MOST_OWED_NS = 1000000,
	/* A reading that has not ended by now was left by a signal handler's longjmp. */
	ABANDONED_NS = 1000000000,
};

struct luge_wait_limits luge_wait_limits;

static LUGE_PER_THREAD struct {
	volatile uint64_t reading_since_ns; /* 0 between readings; it keeps signal handlers out */
	uint64_t off_ns;    /* the monotonic clock less the processor's, at the latest reading */
	uint64_t fruitless; /* a count for each place, of PATIENCE_BITS */
	/* The run queue's latest reading, plus the runnable time that has been recorded since. */
	uint64_t queued_ns;
	struct luge_switches switches;
	uint32_t unread_ns;
	uint32_t unsplit_ns; /* of the waits since that reading */
	uint32_t unsplit_runnable_ns;
	uint32_t owed_ns;        /* blocked time that was measured, and has not been recorded */
	uint16_t runnable_share; /* of recent short waits, in SHARE_BITS of fixed point */
	bool knows_queued;
} waits;

/* Since the previous call. If the kernel does not say, the thread is taken to have blocked. */
static struct luge_switches take_switches(void)
{
	struct luge_switches before = LUGE_OWN(waits).switches;

	if (!luge_switches_read(&LUGE_OWN(waits).switches))
		LUGE_OWN(waits).switches.voluntary++;
	return luge_switches_since(LUGE_OWN(waits).switches, before);
}

/*
 * Here the wall clock comes last. Reading the other can end the thread's turn, and that wait is
 * before its first event, so no gap may get it.
 */
void luge_waits_begin_thread(void)
{
	uint64_t processor_ns = luge_clock_thread_ns();

	take_switches();
	LUGE_OWN(waits).off_ns = luge_clock_monotonic_ns() - processor_ns;
	LUGE_OWN(waits).reading_since_ns = LUGE_OWN(waits).fruitless = LUGE_OWN(waits).queued_ns =
		0;
	LUGE_OWN(waits).unread_ns = LUGE_OWN(waits).unsplit_ns =
		LUGE_OWN(waits).unsplit_runnable_ns = LUGE_OWN(waits).owed_ns = 0;
	LUGE_OWN(waits).knows_queued = false;
}

void luge_waits_set_queued(uint64_t queued_ns)
{
	LUGE_OWN(waits).queued_ns = queued_ns;
	LUGE_OWN(waits).knows_queued = true;
}

/* The run queue's time has the pause's share too, which is not known. */
void luge_waits_discount(uint64_t off_ns, struct luge_switches switches)
{
	LUGE_OWN(waits).off_ns += off_ns;
	LUGE_OWN(waits).switches.voluntary += switches.voluntary;
	LUGE_OWN(waits).switches.involuntary += switches.involuntary;
	LUGE_OWN(waits).knows_queued = false;
}

/* With no run queue to read, the time after a wake-up counts as blocked. */
static uint64_t guess_runnable(uint64_t off_ns, struct luge_switches switches, bool ends_libcall)
{
	if (!switches.voluntary)
		return off_ns;
	return ends_libcall ? 0
			    : off_ns / ((uint64_t)switches.voluntary + switches.involuntary) *
				      switches.involuntary;
}

/* A thread that has not blocked was runnable, even if it was its virtual machine that waited. */
static uint64_t measure_runnable(uint64_t off_ns, bool ends_libcall)
{
	struct luge_switches switches = take_switches();
	uint64_t runnable_ns = guess_runnable(off_ns, switches, ends_libcall), queued_ns;

	if (!luge_run_queue_read(&queued_ns)) {
		LUGE_OWN(waits).queued_ns += runnable_ns;
	} else {
		uint64_t new_ns = queued_ns - LUGE_MIN(queued_ns, LUGE_OWN(waits).queued_ns);
		uint64_t window_ns = queued_ns + LUGE_OWN(waits).unsplit_runnable_ns;

		window_ns -= LUGE_MIN(window_ns, LUGE_OWN(waits).queued_ns);
		if (switches.voluntary && (LUGE_OWN(waits).knows_queued || switches.involuntary))
			runnable_ns = LUGE_MIN(off_ns, new_ns);
		if (off_ns < MOST_UNSPLIT_NS && LUGE_OWN(waits).knows_queued)
			LUGE_OWN(waits).runnable_share = (uint16_t)LUGE_MIN(
				(window_ns << SHARE_BITS) / (LUGE_OWN(waits).unsplit_ns + off_ns),
				1U << SHARE_BITS);
		luge_waits_set_queued(queued_ns);
	}
	LUGE_OWN(waits).unsplit_ns = LUGE_OWN(waits).unsplit_runnable_ns = 0;
	return runnable_ns;
}

static uint64_t runnable_part(uint64_t off_ns, bool ends_libcall)
{
	uint32_t runnable_ns = (uint32_t)off_ns;

	if (LUGE_OWN(waits).unsplit_ns + off_ns >= MOST_UNSPLIT_NS)
		return measure_runnable(off_ns, ends_libcall);
	if (ends_libcall || take_switches().voluntary)
		runnable_ns = runnable_ns * LUGE_OWN(waits).runnable_share >> SHARE_BITS;
	LUGE_OWN(waits).unsplit_ns += (uint32_t)off_ns;
	LUGE_OWN(waits).unsplit_runnable_ns += runnable_ns;
	LUGE_OWN(waits).queued_ns += runnable_ns;
	return runnable_ns;
}

/*
 * Such a child has its parent's readings and a processor clock of its own, so all its parent's work
 * would seem to be a wait. Only a long wait is worth the system call.
 */
static bool is_vfork_child(void)
{
	return (uint32_t)LUGE_SYSCALL(getpid, 0) != luge_wait_limits.process_id;
}

/* The wall clock comes first: reading the other can end the thread's turn, as the call returns. */
static void read_wait(uint64_t now_ns, bool ends_libcall, struct luge_wait *wait)
{
	uint64_t processor_ns = luge_clock_thread_ns();
	int64_t off_ns = (int64_t)(now_ns - processor_ns - LUGE_OWN(waits).off_ns);

	if (!processor_ns || (off_ns >= MOST_UNSPLIT_NS && is_vfork_child()))
		return;
	LUGE_OWN(waits).off_ns = now_ns - processor_ns;
	LUGE_OWN(waits).unread_ns = 0;
	if (off_ns < LEAST_WAIT_NS)
		return;
	wait->runnable_ns = runnable_part((uint64_t)off_ns, ends_libcall);
	wait->blocked_ns = (uint64_t)off_ns - wait->runnable_ns;
}

/*
 * A reading can include waits from before the gap. So blocked time that does not fit in it is owed
 * to the next blocking library calls, which is where most waits are. Under the sampled clock so is
 * all that of a short gap, since the sample shows only where the thread was at its end.
 */
static void fit_in_gap(uint64_t gap_ns, bool ends_libcall, struct luge_wait *wait)
{
	uint64_t blocked_ns = wait->blocked_ns + LUGE_OWN(waits).owed_ns;

	if (ends_libcall)
		wait->blocked_ns = blocked_ns;
	else if (gap_ns < luge_wait_limits.surely_still_ns)
		wait->blocked_ns = blocked_ns - LUGE_MIN(blocked_ns, MOST_OWED_NS);
	wait->runnable_ns = LUGE_MIN(wait->runnable_ns, gap_ns);
	wait->blocked_ns = LUGE_MIN(wait->blocked_ns, gap_ns - wait->runnable_ns);
	LUGE_OWN(waits).owed_ns = (uint32_t)LUGE_MIN(blocked_ns - wait->blocked_ns, MOST_OWED_NS);
}

static uint64_t to_ns(uint64_t ticks)
{
	uint64_t fraction = ticks % (1U << LUGE_TICK_FRACTION_BITS);

	return (ticks >> LUGE_TICK_FRACTION_BITS) * luge_wait_limits.tick_ns +
	       (fraction * luge_wait_limits.tick_ns >> LUGE_TICK_FRACTION_BITS);
}

static bool is_worth_reading(uint64_t gap_ns, unsigned place_shift)
{
	if (gap_ns >= LUGE_MAX(ALWAYS_READ_NS, luge_wait_limits.surely_still_ns) ||
	    (LUGE_OWN(waits).fruitless >> place_shift & PATIENCE) < PATIENCE)
		return true;
	LUGE_OWN(waits).unread_ns += (uint32_t)gap_ns;
	return LUGE_OWN(waits).unread_ns >= MOST_UNREAD_NS;
}

static void note_outcome(unsigned place_shift, bool has_waited)
{
	if (has_waited)
		LUGE_OWN(waits).fruitless &= ~((uint64_t)PATIENCE << place_shift);
	else if ((LUGE_OWN(waits).fruitless >> place_shift & PATIENCE) < PATIENCE)
		LUGE_OWN(waits).fruitless += UINT64_C(1) << place_shift;
}

void luge_waits_explain_gap(uint64_t gap_ticks, uint32_t word, struct luge_wait *wait)
{
	bool ends_libcall = (uint8_t)word == LUGE_SLOT_EXIT &&
			    luge_is_blocking_libcall(luge_word_function(word));
	unsigned place_shift = (unsigned)luge_hash(word, PLACE_BITS) * PATIENCE_BITS;
	uint64_t gap_ns = to_ns(gap_ticks), now_ns;

	if (!is_worth_reading(gap_ns, place_shift))
		return;
	now_ns = luge_clock_monotonic_ns();
	if (LUGE_OWN(waits).reading_since_ns &&
	    now_ns - LUGE_OWN(waits).reading_since_ns < ABANDONED_NS)
		return;
	LUGE_OWN(waits).reading_since_ns = now_ns;
	atomic_signal_fence(memory_order_seq_cst);
	read_wait(now_ns, ends_libcall, wait);
	note_outcome(place_shift, luge_wait_ns(*wait));
	fit_in_gap(gap_ns, ends_libcall, wait);
	atomic_signal_fence(memory_order_seq_cst);
	LUGE_OWN(waits).reading_since_ns = 0;
}
