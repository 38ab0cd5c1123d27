/*
 * A fixed pool of stubs in the agent's code, each of which enters the wrapper with the import that
 * it stands for. So no code is made at run time, and every instruction has unwind information.
 */
#pragma once

#define LUGE_STUB_COUNT 4096
#define LUGE_STUB_BYTES 16

#define LUGE_TARGET_SLOT 0
#define LUGE_TARGET_LOCKS_MUTEX 12
#define LUGE_TARGET_BYTES 16

#ifndef __ASSEMBLER__

#include "features/libcalls/imports.h"

/* What a stub stands for. */
struct luge_stub_target {
	void *const *slot; /* NULL if the stub is free */
	enum luge_libcall_index function;
	bool locks_mutex; /* the function is pthread_mutex_lock() */
};

_Static_assert(offsetof(struct luge_stub_target, slot) == LUGE_TARGET_SLOT &&
		       offsetof(struct luge_stub_target, locks_mutex) == LUGE_TARGET_LOCKS_MUTEX &&
		       sizeof(struct luge_stub_target) == LUGE_TARGET_BYTES,
	       "for assembly");

extern LUGE_HIDDEN struct luge_stub_target luge_stub_targets[LUGE_STUB_COUNT];

/* Callers hold the registry's lock. */

/* Tells the tail sleds where the stubs are. */
void luge_stubs_init(void);

/* The code of the stub for the import: the one that it has, or a new one. NULL if none is free. */
const void *luge_stub_for(const struct luge_import *import);

/* Frees the stubs of the slots from `lowest` to `highest`, whose object has been unloaded. */
void luge_stubs_release(uintptr_t lowest, uintptr_t highest);

#endif
