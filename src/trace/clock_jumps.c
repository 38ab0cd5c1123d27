#include "trace/clock_jumps.h"

#include "clock/clock.h"
#include "format/anchors.h"
#include "format/chunk.h"
#include "os/lock.h"
#include "trace/trace.h"

enum {
	JUMPS_KEPT = 16,
	/* A counter that is out of step between cores must not fill the file. */
	JUMPS_MAX = 4096,
	CHECK_NS = 1000000,
};

struct jump {
	struct luge_chunk chunk;
	struct luge_clock_jump_record record;
	double excess_ticks;
};

static struct luge_lock lock;
/* The ticks that need no new check: from CHECK_NS before the latest check to CHECK_NS after it. */
static _Atomic uint64_t checked_from, checked_ticks;
static _Atomic unsigned jump_count;
/* Under the lock. The two clocks have agreed from `first` to `latest`. */
static struct luge_anchor first, latest;
static struct jump jumps[JUMPS_KEPT]; /* a circular buffer of the latest jumps */

static void set_latest(struct luge_anchor anchor)
{
	uint64_t ticks = luge_clock_ticks_in(CHECK_NS);

	latest = anchor;
	checked_ticks = 2 * ticks;
	checked_from = anchor.ticks - ticks;
}

void luge_clock_jumps_begin(struct luge_process_record *process)
{
	struct luge_anchor now = luge_clock_anchor();

	/* A forked child keeps its parent's rate, unless that is half updated or out of date. */
	if (!first.ns)
		first = luge_clock_first_anchor();
	else if (!luge_lock_try(&lock) ||
		 luge_clock_has_jumped(luge_clock_rate_between(first, latest), latest, now))
		first = now;
	lock = (struct luge_lock){0};
	jump_count = 0;
	set_latest(luge_clock_calibrate(first));
	process->clock = luge_clock_source();
	process->calibration = first;
	process->start = latest;
	process->start_unix_ns = luge_clock_unix_ns();
}

static void add_jump(struct luge_clock_rate rate, struct luge_anchor now)
{
	struct jump *jump = &jumps[jump_count % JUMPS_KEPT];

	jump->record = (struct luge_clock_jump_record){latest, now, luge_clock_calibrate(now)};
	jump->excess_ticks = luge_clock_excess_ticks(rate, latest, now);
	luge_chunk_seal(&jump->chunk, LUGE_CHUNK_CLOCK_JUMP, sizeof(jump->record), 0);
	luge_trace_append(&jump->chunk);
	jump_count++;
	first = now;
	set_latest(jump->record.calibration);
}

void luge_clock_jumps_check(void)
{
	struct luge_clock_rate rate;
	struct luge_anchor now;

	if (luge_clock_source() != LUGE_CLOCK_CYCLES ||
	    luge_clock_ticks() - checked_from < checked_ticks || jump_count >= JUMPS_MAX)
		return;
	luge_lock_acquire(&lock);
	rate = luge_clock_rate_between(first, latest);
	now = luge_clock_anchor();
	if (luge_clock_has_jumped(rate, latest, now)) {
		add_jump(rate, now);
	} else {
		luge_clock_set_rate(first, now);
		set_latest(now);
	}
	luge_lock_release(&lock);
}

/* The caller holds the lock. */
static const struct jump *kept_jump(unsigned index)
{
	unsigned count = jump_count;

	index += count - LUGE_MIN(count, JUMPS_KEPT);
	return index < count ? &jumps[index % JUMPS_KEPT] : NULL;
}

void luge_clock_jumps_each(void (*visit)(const struct luge_chunk *chunk, void *context),
			   void *context)
{
	luge_lock_acquire(&lock);
	for (unsigned i = 0; kept_jump(i); i++)
		visit(&kept_jump(i)->chunk, context);
	luge_lock_release(&lock);
}

/* How much of the step between two slots' times is due to clock jumps. */
static int64_t excess_in_step(uint64_t from, uint64_t to)
{
	int64_t step = luge_ticks_since(to, from);
	double ahead = 0, behind = (double)step;

	luge_lock_acquire(&lock);
	for (unsigned i = 0; kept_jump(i); i++) {
		const struct jump *jump = kept_jump(i);
		struct luge_anchor before = jump->record.before, after = jump->record.after;
		int64_t to_middle =
			luge_ticks_since(before.ticks + (after.ticks - before.ticks) / 2, from);

		if (after.ticks < before.ticks)
			behind = jump->excess_ticks;
		else if (luge_clock_jump_covers_middle(jump->excess_ticks, before, after) &&
			 to_middle > 0 && to_middle < step)
			ahead += jump->excess_ticks;
	}
	luge_lock_release(&lock);
	return LUGE_MIN((int64_t)(step < 0 ? behind : ahead), step);
}

size_t luge_clock_jumps_bridge(uint64_t *last_ticks, const struct luge_slot *slots, size_t count)
{
	uint64_t previous = *last_ticks;
	int64_t least_jump;

	if (!jump_count)
		return count;
	least_jump = (int64_t)luge_clock_ticks_in(LUGE_CLOCK_JUMP_MIN_NS);
	for (size_t i = 0; i < count; i++) {
		uint64_t ticks = luge_slot_ticks(&slots[i]);
		int64_t step = luge_ticks_since(ticks, previous);

		if (luge_slot_kind(&slots[i]) >= LUGE_SLOT_FIRST_UNTIMED)
			continue;
		if (previous && (step > least_jump || step < -least_jump)) {
			if (i)
				return i;
			*last_ticks += (uint64_t)excess_in_step(previous, ticks);
		}
		previous = ticks;
	}
	return count;
}
