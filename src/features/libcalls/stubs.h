/*
 * A fixed pool of stubs in the agent's code, each of which enters the wrapper with its own number.
 * So no code is made at run time, and every instruction has unwind information.
 */
#pragma once

#define LUGE_STUB_COUNT 4096
#define LUGE_STUB_BYTES 16

#ifndef __ASSEMBLER__

#include "features/libcalls/imports.h"

/* What each stub stands for. One with no slot is free. */
extern LUGE_HIDDEN struct luge_import luge_stub_imports[LUGE_STUB_COUNT];

/* Callers hold the registry's lock. */

/* Tells the tail sleds where the stubs are. */
void luge_stubs_init(void);

/* The code of the stub for the import: the one that it has, or a new one. NULL if none is free. */
const void *luge_stub_for(const struct luge_import *import);

/* Frees the stubs of the slots from `lowest` to `highest`, whose object has been unloaded. */
void luge_stubs_release(uintptr_t lowest, uintptr_t highest);

#endif
