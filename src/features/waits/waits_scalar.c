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
	/* Short gaps are read until so many in a row, at one place in the code, had no wait. */
	PATIENCE = 15,
	PLACE_BITS = 6,
	PLACES = 1 << PLACE_BITS,
	/* The run queue is read after this much waiting. Shorter waits are split as the last were.
	 */
	MOST_UNSPLIT_NS = 500000,
	SHARE_BITS = 10,
	/* A reading that has taken this long may have been preempted. */
	LEAST_LATE_NS = 200000,
	MOST_OWED_NS = 1000000,
	/* A reading that has not ended by now was left by a signal handler's longjmp. */
	ABANDONED_NS = 1000000000,
};

struct luge_wait_limits luge_wait_limits;

struct readings {
	volatile uint64_t reading_since_ns; /* 0 between readings; it keeps signal handlers out */
	uint64_t off_ns; /* the monotonic clock less the processor's, at the latest reading */
	/* The run queue's latest reading, plus the runnable time that has been recorded since. */
	uint64_t queued_ns;
	uint64_t began_ns; /* the time of the first readings, until their pause ends */
	struct luge_switches switches;
	uint32_t unread_ns;
	uint32_t unsplit_ns; /* of the waits since that reading */
	uint32_t unsplit_runnable_ns;
	uint32_t owed_ns;        /* blocked time that was measured, and has not been recorded */
	uint16_t runnable_share; /* of recent short waits, in SHARE_BITS of fixed point */
	bool knows_queued;
	uint8_t fruitless[PLACES]; /* readings in a row that found no wait */
};

static LUGE_PER_THREAD struct readings readings;
/* The `fruitless` of the latest thread to end, so that a short-lived one need not learn it anew. */
static _Atomic uint8_t inherited_fruitless[PLACES];

/* Since the previous call. If the kernel does not say, the thread is taken to have blocked. */
static struct luge_switches take_switches(struct readings *self)
{
	struct luge_switches before = self->switches;

	if (!luge_switches_read(&self->switches))
		self->switches.voluntary++;
	return luge_switches_since(self->switches, before);
}

/*
 * The thread's time in the run queue until the wall clock's reading. Any system call since then can
 * have ended its turn, and that wait belongs to the next reading.
 */
static bool read_run_queue(const struct readings *self, uint64_t then_ns, uint64_t *queued_ns)
{
	uint64_t processor_ns;
	int64_t late_ns;

	if (!luge_run_queue_read(queued_ns))
		return false;
	if (luge_clock_monotonic_ns() - then_ns < LEAST_LATE_NS)
		return true;
	processor_ns = luge_clock_thread_ns();
	late_ns = (int64_t)(luge_clock_monotonic_ns() - processor_ns - self->off_ns);
	/* Only a second reading is sure to include all of that wait. */
	if (late_ns > 0 && luge_run_queue_read(queued_ns))
		*queued_ns -= LUGE_MIN(*queued_ns, (uint64_t)late_ns);
	return true;
}

/*
 * Here the wall clock comes last. Reading the other can end the thread's turn, and that wait is
 * before its first event, so no gap may get it. Returns the switches since the previous readings.
 */
static struct luge_switches restart_readings(struct readings *self)
{
	uint64_t processor_ns = luge_clock_thread_ns();
	struct luge_switches switches = take_switches(self);

	self->began_ns = luge_clock_monotonic_ns();
	self->off_ns = self->began_ns - processor_ns;
	return switches;
}

void luge_waits_begin_thread(bool reads_run_queue)
{
	struct readings *self = &LUGE_OWN(readings);

	restart_readings(self);
	self->reading_since_ns = self->queued_ns = 0;
	self->unread_ns = self->unsplit_ns = self->unsplit_runnable_ns = self->owed_ns = 0;
	self->knows_queued =
		reads_run_queue && read_run_queue(self, self->began_ns, &self->queued_ns);
	for (size_t i = 0; i < PLACES; i++)
		self->fruitless[i] =
			atomic_load_explicit(&inherited_fruitless[i], memory_order_relaxed);
}

/* A thread's first pause is kept whole, so a wait in the rest of it belongs to no call. */
void luge_waits_end_pause(uint64_t begin_ticks)
{
	struct readings *self = &LUGE_OWN(readings);
	uint64_t off_before_ns = self->off_ns;

	(void)begin_ticks;
	if (self->began_ns && luge_clock_monotonic_ns() - self->began_ns >= LEAST_LATE_NS) {
		self->knows_queued &= !restart_readings(self).voluntary;
		self->queued_ns += (uint64_t)LUGE_MAX((int64_t)(self->off_ns - off_before_ns), 0);
	}
	self->began_ns = 0;
}

void luge_waits_end_thread(void)
{
	for (size_t i = 0; i < PLACES; i++)
		atomic_store_explicit(&inherited_fruitless[i], LUGE_OWN(readings).fruitless[i],
				      memory_order_relaxed);
}

/* The run queue's time has the pause's share too, which is not known. */
void luge_waits_discount(uint64_t off_ns, struct luge_switches switches)
{
	struct readings *self = &LUGE_OWN(readings);

	self->off_ns += off_ns;
	self->switches.voluntary += switches.voluntary;
	self->switches.involuntary += switches.involuntary;
	self->knows_queued = false;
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
static uint64_t measure_runnable(struct readings *self, uint64_t off_ns, bool ends_libcall)
{
	struct luge_switches switches = take_switches(self);
	uint64_t runnable_ns = guess_runnable(off_ns, switches, ends_libcall), queued_ns;

	if (!read_run_queue(self, self->reading_since_ns, &queued_ns)) {
		self->queued_ns += runnable_ns;
	} else {
		uint64_t new_ns = queued_ns - LUGE_MIN(queued_ns, self->queued_ns);
		uint64_t window_ns = queued_ns + self->unsplit_runnable_ns;

		window_ns -= LUGE_MIN(window_ns, self->queued_ns);
		if (switches.voluntary && (self->knows_queued || switches.involuntary))
			runnable_ns = LUGE_MIN(off_ns, new_ns);
		if (off_ns < MOST_UNSPLIT_NS && self->knows_queued)
			self->runnable_share = (uint16_t)LUGE_MIN(
				(window_ns << SHARE_BITS) / (self->unsplit_ns + off_ns),
				1U << SHARE_BITS);
		self->queued_ns = queued_ns;
		self->knows_queued = true;
	}
	self->unsplit_ns = self->unsplit_runnable_ns = 0;
	return runnable_ns;
}

static uint64_t runnable_part(struct readings *self, uint64_t off_ns, bool ends_libcall)
{
	uint32_t runnable_ns = (uint32_t)off_ns;

	if (self->unsplit_ns + off_ns >= MOST_UNSPLIT_NS)
		return measure_runnable(self, off_ns, ends_libcall);
	if (ends_libcall || take_switches(self).voluntary)
		runnable_ns = runnable_ns * self->runnable_share >> SHARE_BITS;
	self->unsplit_ns += (uint32_t)off_ns;
	self->unsplit_runnable_ns += runnable_ns;
	self->queued_ns += runnable_ns;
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
static void read_wait(struct readings *self, uint64_t now_ns, bool ends_libcall,
		      struct luge_wait *wait)
{
	uint64_t processor_ns = luge_clock_thread_ns();
	int64_t off_ns = (int64_t)(now_ns - processor_ns - self->off_ns);

	/* A signal handler has worked between the two clocks. The next reading would take that for
	 * a wait. */
	if (off_ns < -LEAST_WAIT_NS) {
		now_ns = self->reading_since_ns = luge_clock_monotonic_ns();
		processor_ns = luge_clock_thread_ns();
		off_ns = (int64_t)(now_ns - processor_ns - self->off_ns);
	}
	if (!processor_ns || (off_ns >= MOST_UNSPLIT_NS && is_vfork_child()))
		return;
	self->off_ns = now_ns - processor_ns;
	self->unread_ns = 0;
	if (off_ns < LEAST_WAIT_NS)
		return;
	wait->runnable_ns = runnable_part(self, (uint64_t)off_ns, ends_libcall);
	wait->blocked_ns = (uint64_t)off_ns - wait->runnable_ns;
}

/*
 * A reading can include waits from before the gap. So blocked time that does not fit in it is owed
 * to the next blocking library calls, which is where most waits are. Under the sampled clock so is
 * all that of a short gap, since the sample shows only where the thread was at its end.
 * Unread gaps are short, so a long excess is a preemption at the very end of the first pause.
 */
static void fit_in_gap(struct readings *self, uint64_t gap_ns, bool ends_libcall,
		       struct luge_wait *wait)
{
	uint64_t blocked_ns = wait->blocked_ns + self->owed_ns;
	uint64_t excess_ns = luge_wait_ns(*wait) - LUGE_MIN(luge_wait_ns(*wait), gap_ns);

	if (excess_ns > MOST_OWED_NS)
		wait->runnable_ns -= LUGE_MIN(wait->runnable_ns, excess_ns);
	if (ends_libcall)
		wait->blocked_ns = blocked_ns;
	else if (gap_ns < luge_wait_limits.surely_still_ns)
		wait->blocked_ns = blocked_ns - LUGE_MIN(blocked_ns, MOST_OWED_NS);
	wait->runnable_ns = LUGE_MIN(wait->runnable_ns, gap_ns);
	wait->blocked_ns = LUGE_MIN(wait->blocked_ns, gap_ns - wait->runnable_ns);
	self->owed_ns = (uint32_t)LUGE_MIN(blocked_ns - wait->blocked_ns, MOST_OWED_NS);
}

static uint64_t to_ns(uint64_t ticks)
{
	uint64_t fraction = ticks % (1U << LUGE_TICK_FRACTION_BITS);

	return (ticks >> LUGE_TICK_FRACTION_BITS) * luge_wait_limits.tick_ns +
	       (fraction * luge_wait_limits.tick_ns >> LUGE_TICK_FRACTION_BITS);
}

static bool is_worth_reading(struct readings *self, uint64_t gap_ns, size_t place)
{
	if (gap_ns >= luge_wait_limits.always_read_ns || self->fruitless[place] < PATIENCE)
		return true;
	self->unread_ns += (uint32_t)gap_ns;
	return self->unread_ns >= luge_wait_limits.most_unread_ns;
}

static void note_outcome(struct readings *self, size_t place, bool has_waited)
{
	self->fruitless[place] =
		has_waited ? 0 : (uint8_t)LUGE_MIN(self->fruitless[place] + 1, PATIENCE);
}

void luge_waits_explain_gap(uint64_t gap_ticks, uint32_t word, struct luge_wait *wait)
{
	struct readings *self = &LUGE_OWN(readings);
	bool ends_libcall = (uint8_t)word == LUGE_SLOT_EXIT &&
			    luge_is_blocking_libcall(luge_word_function(word));
	size_t place = (size_t)luge_hash(word, PLACE_BITS);
	uint64_t gap_ns = to_ns(gap_ticks), now_ns;

	if (!is_worth_reading(self, gap_ns, place))
		return;
	now_ns = luge_clock_monotonic_ns();
	if (self->reading_since_ns && now_ns - self->reading_since_ns < ABANDONED_NS)
		return;
	self->reading_since_ns = now_ns;
	atomic_signal_fence(memory_order_seq_cst);
	read_wait(self, now_ns, ends_libcall, wait);
	note_outcome(self, place, luge_wait_ns(*wait));
	fit_in_gap(self, gap_ns, ends_libcall, wait);
	atomic_signal_fence(memory_order_seq_cst);
	self->reading_since_ns = 0;
}
