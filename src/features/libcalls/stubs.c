#include "features/libcalls/stubs.h"

#include "base/lasting.h"
#include "patch/tails.h"

extern LUGE_HIDDEN const uint8_t luge_stubs[LUGE_STUB_COUNT][LUGE_STUB_BYTES];

/* A thread can keep a stub's address in a register for as long as it likes. */
struct luge_stub_target luge_stub_targets[LUGE_STUB_COUNT];
LUGE_LASTING(luge_stub_targets);
/* The stubs from here on have never been used. */
static size_t used_count;
LUGE_LASTING(used_count);

void luge_stubs_init(void)
{
	luge_tails_set_wrappers((uintptr_t)luge_stubs, sizeof(luge_stubs));
}

const void *luge_stub_for(const struct luge_import *import)
{
	size_t chosen = used_count;

	for (size_t i = 0; i < used_count; i++) {
		if (luge_stub_targets[i].slot == import->slot &&
		    luge_stub_targets[i].function == import->function)
			return luge_stubs[i];
		if (!luge_stub_targets[i].slot)
			chosen = LUGE_MIN(chosen, i);
	}
	if (chosen == LUGE_STUB_COUNT)
		return NULL;
	used_count = LUGE_MAX(used_count, chosen + 1);
	luge_stub_targets[chosen] =
		(struct luge_stub_target){import->slot, import->function,
					  import->function == LUGE_LIBCALL_pthread_mutex_lock};
	return luge_stubs[chosen];
}

void luge_stubs_release(uintptr_t lowest, uintptr_t highest)
{
	for (size_t i = 0; i < used_count; i++) {
		uintptr_t slot = (uintptr_t)luge_stub_targets[i].slot;

		if (slot >= lowest && slot <= highest)
			luge_stub_targets[i].slot = NULL;
	}
}
