#include "attach/remnants.h"

#include "base/lasting.h"
#include "os/ledger.h"
#include "os/memory.h"
#include "os/task.h"
#include "record/pool.h"
#include "record/process.h"

/* It lies where the thread's record began, which the thread itself never reads. */
struct remnant {
	struct remnant *next;
	uint32_t pid;
	uint32_t tid;
	struct luge_pages record;
	struct luge_pages ring;
};

_Static_assert(sizeof(struct remnant) <= sizeof(struct luge_thread), "the variables follow");

static struct remnant *remnants;
LUGE_LASTING(remnants);

/* In a forked child, one of the parent's threads lives on under another id. */
static bool may_live(uint32_t pid, uint32_t tid)
{
	return pid != luge_task_pid() || !luge_task_is_gone(pid, tid);
}

static bool has_moved_on(const struct remnant *remnant)
{
	for (struct luge_thread *thread = luge_pool_first(); thread; thread = thread->next) {
		if (thread->tid == remnant->tid && luge_process_id() == remnant->pid)
			return true;
	}
	return false;
}

static void drop_unneeded(void)
{
	for (struct remnant **link = &remnants; *link;) {
		struct remnant remnant = **link;

		if (may_live(remnant.pid, remnant.tid) && !has_moved_on(&remnant)) {
			link = &(*link)->next;
			continue;
		}
		*link = remnant.next;
		if (remnant.ring.address)
			luge_memory_unmap(remnant.ring.address, remnant.ring.bytes);
		luge_memory_unmap(remnant.record.address, remnant.record.bytes);
	}
}

static void keep(struct luge_thread *thread)
{
	const void *slots = thread->stream.queue.slots;
	struct remnant remnant = {
		.next = remnants,
		.pid = luge_process_id(),
		.tid = thread->tid,
		.record = luge_ledger_remove(thread, 1),
		.ring = luge_ledger_remove(slots, slots ? 1 : 0),
	};

	/* The ring became zeros when the agent detached. */
	if (!remnant.record.address || !luge_memory_replace(thread, remnant.record.bytes))
		return;
	remnants = remnant.record.address;
	*remnants = remnant;
}

void luge_remnants_keep(void)
{
	drop_unneeded();
	for (struct luge_thread *thread = luge_pool_first(), *next; thread; thread = next) {
		next = thread->next;
		if (thread->tid && may_live(luge_process_id(), thread->tid))
			keep(thread);
	}
}
