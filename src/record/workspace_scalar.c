#include <sys/mman.h>
#include <time.h>

#include "os/address_space.h"
#include "os/memory.h"
#include "os/syscall.h"
#include "record/registry_lock.h"
#include "record/thread_state.h"
#include "record/workspace.h"

/* The demangler needs the most. Only the pages that are touched cost memory. */
#define STACK_BYTES (512 * LUGE_KIB)
/* How long a thread waits for a workspace before it takes more than its share for another. */
#define NAP_NS 200000
#define PATIENT_NAPS 500

static struct luge_workspace *_Atomic workspaces; /* only ever grows */
/* Counts the waits for a workspace that have ended. While it stands still, every user is stuck. */
static atomic_uint ended_waits;
static size_t guard_bytes;
static size_t mapping_bytes;

/* It is likely still in this core's cache. */
static LUGE_PER_THREAD struct luge_workspace *volatile last_used;

static struct luge_workspace *add_workspace(char *pages, bool busy)
{
	struct luge_workspace *workspace;

	if (!pages)
		return NULL;
	luge_memory_protect((uintptr_t)pages, guard_bytes, PROT_NONE);
	workspace = (struct luge_workspace *)(void *)(pages + guard_bytes + STACK_BYTES);
	atomic_init(&workspace->busy, busy);
	workspace->next = atomic_load_explicit(&workspaces, memory_order_relaxed);
	/* Pairs with the acquire in claim_any(). */
	while (!atomic_compare_exchange_weak_explicit(&workspaces, &workspace->next, workspace,
						      memory_order_release, memory_order_relaxed))
		;
	return workspace;
}

static bool claim(struct luge_workspace *workspace)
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
 * The threads that have the workspaces may be waiting for a lock that the caller holds, such as the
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

static struct luge_workspace *claim_any(void)
{
	static const struct timespec nap = {.tv_nsec = NAP_NS};
	struct luge_workspace *last = LUGE_OWN(last_used);

	if (last && claim(last))
		return last;
	for (struct patience patience = {0, 0, 0};; patience.naps++) {
		struct luge_workspace *workspace =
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

bool luge_workspaces_init(size_t page_bytes, size_t packer_bytes)
{
	guard_bytes = page_bytes;
	mapping_bytes = guard_bytes + STACK_BYTES + sizeof(struct luge_workspace) + packer_bytes;
	return add_workspace(luge_address_space_map(mapping_bytes, LUGE_PRIORITY_ESSENTIAL), false);
}

void luge_run_on_agent_stack(luge_callback *callback, void *context)
{
	struct luge_workspace *workspace = claim_any();

	workspace->callback = callback;
	workspace->context = context;
	luge_section->workspace = LUGE_OWN(last_used) = workspace;
	luge_call_on_stack(luge_workspace_callback, workspace, workspace);
	luge_section->workspace = NULL;
	atomic_store_explicit(&workspace->busy, false, memory_order_release);
}

struct luge_scratch *luge_scratch(void)
{
	return &luge_section->workspace->scratch;
}

bool luge_workspaces_are_idle(void)
{
	const struct luge_workspace *workspace = workspaces;

	while (workspace && !workspace->busy)
		workspace = workspace->next;
	return !workspace;
}

void luge_workspaces_after_fork_child(void)
{
	for (struct luge_workspace *workspace = workspaces; workspace;
	     workspace = workspace->next) {
		if (workspace != luge_section->workspace && workspace->busy) {
			workspace->scratch.packer = NULL;
			workspace->busy = false;
		}
	}
}
