#include "features/budget/launches.h"

#include "clock/clock.h"
#include "os/memory.h"
#include "record/helper.h"
#include "record/ids.h"
#include "record/process.h"

enum {
	/* Ending the recording of a thread or a process costs about as much as starting it. */
	COST_PER_START = 2,
};

/* A process that has not forked keeps its table in private memory, which costs a child less. */
static struct luge_launches private_table;
static struct luge_launches *_Atomic own, *parents;
static atomic_bool has_launched_child;
static uint32_t ids_end_at_fork;

void luge_launches_on_trace(bool is_child)
{
	LUGE_OWN(luge_pending_launch).to = NULL;
	luge_inherited_ids_end = ids_end_at_fork;
	if (parents)
		luge_memory_unmap(parents, sizeof(*parents));
	parents = is_child && own != &private_table ? own : NULL;
	has_launched_child = !parents;
	if (is_child)
		private_table = (struct luge_launches){0};
	own = &private_table;
}

/* The event that the thread is recording, whichever it is, then goes to luge_launches_see_event().
 */
void luge_launches_on_thread(void)
{
	bool is_of_child = !atomic_exchange(&has_launched_child, true);

	LUGE_OWN(luge_pending_launch) = (struct luge_pending_launch){
		.to = is_of_child ? parents : own, .is_of_child = is_of_child};
	luge_cursor.watched_sp = 0;
}

/* A new thread has used little of the processor but for this, which leaves out any preemption. */
uint64_t luge_launches_on_pause(void)
{
	struct luge_pending_launch *pending = &LUGE_OWN(luge_pending_launch);
	uint64_t processor_ns;

	if (!pending->to || pending->ticks)
		return 0;
	processor_ns = luge_clock_thread_ns();
	pending->ticks = luge_clock_ticks() - luge_slow_path_start();
	pending->ticks =
		COST_PER_START * LUGE_MIN(pending->ticks, luge_clock_ticks_in(processor_ns));
	return pending->is_of_child ? 0 : pending->ticks;
}

/* Forks hold the registry's lock, so only one is here at a time. */
void luge_launches_before_fork(void)
{
	struct luge_launches *shared;

	ids_end_at_fork = luge_ids_end();
	if (luge_launches_are_ready())
		luge_helper_notify();
	if (own != &private_table)
		return;
	shared = luge_memory_map_inherited(sizeof(*shared));
	own = shared ? shared : own;
}

bool luge_launches_are_ready(void)
{
	return own->count >= LUGE_LAUNCHES_LEAST;
}

uint64_t luge_launches_take_child_ticks(void)
{
	return atomic_exchange(&own->child_ticks, 0);
}

struct luge_launches *luge_launches_own(void)
{
	return own;
}

void luge_launches_note_muting(uint32_t function)
{
	struct luge_launch_entry *entry =
		function < luge_inherited_ids_end ? luge_launches_entry(parents, function) : NULL;

	if (entry) {
		entry->mutings++;
		parents->count++;
	}
}
