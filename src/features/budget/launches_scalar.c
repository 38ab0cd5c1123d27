#include "features/budget/launches.h"
#include "format/slot.h"
#include "record/section.h"

LUGE_PER_THREAD struct luge_pending_launch luge_pending_launch;
uint32_t luge_inherited_ids_end;

struct luge_launch_entry *luge_launches_entry(struct luge_launches *launches, uint32_t function)
{
	size_t first = (size_t)luge_hash(function, LUGE_LAUNCH_BITS);

	for (size_t i = 0; launches && function && i < LUGE_COUNT_OF(launches->entries); i++) {
		struct luge_launch_entry *entry =
			&launches->entries[(first + i) % LUGE_COUNT_OF(launches->entries)];
		uint32_t owner = 0;

		if (atomic_compare_exchange_strong(&entry->function, &owner, function) ||
		    owner == function)
			return entry;
	}
	return NULL;
}

/* An earlier feature that watches events has set `watched_sp` anew by now. */
void luge_launches_see_event(uint32_t word, uint64_t sp)
{
	struct luge_pending_launch *pending = &LUGE_OWN(luge_pending_launch);
	struct luge_launches *launches = pending->to;
	struct luge_launch_entry *entry;

	(void)sp;
	if (luge_agent_is_entered())
		return;
	if (!luge_cursor.watched_sp)
		luge_cursor.watched_sp = UINTPTR_MAX;
	pending->to = NULL;
	if (pending->is_of_child && luge_word_function(word) >= luge_inherited_ids_end)
		return;
	entry = luge_launches_entry(launches, luge_word_function(word));
	if (!entry)
		return;
	entry->count++;
	entry->ticks += pending->ticks;
	launches->count++;
	if (pending->is_of_child)
		launches->child_ticks += pending->ticks;
}
