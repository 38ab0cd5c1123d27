#include "record/section.h"

#include <errno.h>
#include <sys/mman.h>
#include <time.h>

#include "clock/clock.h"
#include "os/address_space.h"
#include "os/memory.h"
#include "os/system.h"
#include "queue/cursor.h"
#include "record/registry_lock.h"
#include "trampolines/trampolines.h"

/* The demangler needs the most. Only the pages that are touched cost memory. */
#define STACK_BYTES (512 * LUGE_KIB)
/* More than the frames between luge_agent_enter() and the switch of stacks. */
#define STACK_PROBE_BYTES 512
/* How long a thread waits for a workspace before it takes more than its share for another. */
#define NAP_NS 200000
#define PATIENT_NAPS 500

/*
 * A stack and a scratch, borrowed for one job, so there are only as many as have been in use at
 * once. In memory: a guard page, the stack, this structure, and the packer.
 */
struct workspace {
	_Alignas(64) struct workspace *next;
	atomic_bool busy;
	luge_callback *callback;
	void *context;
	struct luge_scratch scratch;
};

static struct workspace *_Atomic workspaces; /* only ever grows */
/* Counts the waits for a workspace that have ended. While it stands still, every job is stuck. */
static atomic_uint ended_waits;
static size_t guard_bytes;
static size_t mapping_bytes;

static LUGE_THREAD_LOCAL struct {
	bool inside;
	uint64_t position;
	uint64_t unrecorded_since_ticks;
	struct workspace *running;
	struct workspace *last_used; /* likely still in this core's cache */
} self;

/* Overflows the stack now, if at all: with SIGSEGV blocked the program could not recover. */
__attribute__((noinline)) static void probe_stack(void)
{
	volatile char room[STACK_PROBE_BYTES];

	room[0] = 0;
	(void)room[0];
}

bool luge_agent_enter(struct luge_agent_section *section)
{
	if (self.inside)
		return false;
	probe_stack();
	section->mask = luge_signals_block();
	/* With no position there is no ring to record a pause in, and there may be no clock. */
	self.unrecorded_since_ticks = luge_cursor.position ? luge_clock_ticks() : 0;
	self.inside = true;
	self.position = luge_cursor.position;
	luge_cursor.position = 0;
	return true;
}

void luge_agent_leave(const struct luge_agent_section *section)
{
	luge_cursor.position = self.position;
	self.inside = false;
	luge_signals_restore(section->mask);
}

void luge_agent_call(void (*function)(void))
{
	struct luge_agent_section section;

	if (luge_agent_enter(&section)) {
		function();
		luge_agent_leave(&section);
	}
}

bool luge_agent_is_entered(void)
{
	return self.inside;
}

uint64_t *luge_agent_saved_position(void)
{
	return &self.position;
}

uint64_t *luge_agent_pause_start(void)
{
	return &self.unrecorded_since_ticks;
}

static struct workspace *add_workspace(char *pages, bool busy)
{
	struct workspace *workspace;

	if (!pages)
		return NULL;
	luge_memory_protect((uintptr_t)pages, guard_bytes, PROT_NONE);
	workspace = (struct workspace *)(void *)(pages + guard_bytes + STACK_BYTES);
	atomic_init(&workspace->busy, busy);
	workspace->next = atomic_load_explicit(&workspaces, memory_order_relaxed);
	/* Pairs with the acquire in claim_any(). */
	while (!atomic_compare_exchange_weak_explicit(&workspaces, &workspace->next, workspace,
						      memory_order_release, memory_order_relaxed))
		;
	return workspace;
}

int luge_workspaces_init(void)
{
	luge_trampolines_init();
	guard_bytes = luge_page_bytes();
	mapping_bytes = guard_bytes + STACK_BYTES + sizeof(struct workspace) + luge_packer_bytes();
	return add_workspace(luge_address_space_map(mapping_bytes, LUGE_PRIORITY_ESSENTIAL), false)
		       ? 0
		       : -ENOMEM;
}

static bool claim(struct workspace *workspace)
{
	/* Pairs with the release in luge_run_on_agent_stack(). */
	return !atomic_load_explicit(&workspace->busy, memory_order_relaxed) &&
	       !atomic_exchange_explicit(&workspace->busy, true, memory_order_acquire);
}

struct patience {
	unsigned naps;
	unsigned ended_waits; /* as last seen */
	unsigned stuck_naps;  /* since that changed */
};

/*
 * The jobs that have the workspaces may be waiting for a lock that the caller holds, such as the
 * loader's, or may have been left behind in the parent. Of all who wait, one is let through.
 */
static bool may_exceed_share(struct patience *patience)
{
	unsigned seen = patience->ended_waits;

	patience->ended_waits = atomic_load(&ended_waits);
	patience->stuck_naps = patience->ended_waits == seen ? patience->stuck_naps + 1 : 0;
	if (patience->naps >= PATIENT_NAPS && luge_registry_is_held())
		return true;
	return patience->stuck_naps >= PATIENT_NAPS &&
	       atomic_compare_exchange_strong(&ended_waits, &seen, seen + 1);
}

static char *map_workspace(struct patience *patience)
{
	return may_exceed_share(patience)
		       ? luge_memory_map(mapping_bytes)
		       : luge_address_space_map(mapping_bytes, LUGE_PRIORITY_GROWTH);
}

static struct workspace *claim_any(void)
{
	static const struct timespec nap = {.tv_nsec = NAP_NS};

	if (self.last_used && claim(self.last_used))
		return self.last_used;
	for (struct patience patience = {0};; patience.naps++) {
		struct workspace *workspace =
			atomic_load_explicit(&workspaces, memory_order_acquire);

		while (workspace && !claim(workspace))
			workspace = workspace->next;
		if (!workspace)
			workspace = add_workspace(map_workspace(&patience), true);
		if (workspace && patience.naps)
			atomic_fetch_add(&ended_waits, 1);
		if (workspace)
			return workspace;
		LUGE_SYSCALL(nanosleep, &nap, NULL);
	}
}

/* The vector state is saved by now, so this may call the C library. */
static void run_job(void *argument)
{
	struct workspace *workspace = argument;
	int saved_errno = errno;

	if (!workspace->scratch.packer)
		workspace->scratch.packer = luge_packer_init(workspace + 1);
	workspace->callback(&workspace->scratch, workspace->context);
	errno = saved_errno;
}

void luge_run_on_agent_stack(luge_callback *callback, void *context)
{
	struct workspace *workspace = claim_any();

	workspace->callback = callback;
	workspace->context = context;
	self.running = self.last_used = workspace;
	luge_call_on_stack(run_job, workspace, workspace);
	self.running = NULL;
	atomic_store_explicit(&workspace->busy, false, memory_order_release);
}

void luge_workspaces_after_fork_child(void)
{
	for (struct workspace *workspace = workspaces; workspace; workspace = workspace->next) {
		if (workspace != self.running && workspace->busy) {
			workspace->scratch.packer = NULL;
			workspace->busy = false;
		}
	}
}
