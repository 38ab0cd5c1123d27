/*
 * Runs a demangler so that it cannot harm the process. The agent demangles under locks, where the
 * program's malloc could deadlock, so the build sends the demanglers' allocations here. They have
 * no way to be stopped either, and with back references each few bytes of a symbol can double its
 * name.
 */
#pragma once

#include "base/bytes.h"

struct luge_confinement {
	/* Set these three, and zero the rest. */
	void (*run)(struct luge_confinement *confinement);
	struct luge_allocator *allocator;
	size_t stack_bytes; /* of a stack of its own; 0 to run on the caller's */

	/* If a block was to grow past the limit: its content so far, which need not be terminated.
	 */
	const char *overgrown;
	size_t overgrown_bytes;
	struct luge_confined_block *blocks;
	bool has_finished;
	/* For __builtin_longjmp(), which no program or sanitizer can interpose. */
	void *escape[5];
};

/* Returns whether `run` returned. It does not if memory runs out, or it is stopped. */
bool luge_confine(struct luge_confinement *confinement);
/* Called from within `run`, it ends that at once. */
_Noreturn void luge_confinement_stop(void);
/* Frees all that the demangler allocated. */
void luge_confinement_release(struct luge_confinement *confinement);
