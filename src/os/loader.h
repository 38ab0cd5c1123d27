/* What the dynamic loader knows about loaded objects, asked without allocating or locking. */
#pragma once

#include "elf/image.h"

/* The size of one of `unwind_entries`. */
#define LUGE_UNWIND_ENTRY_BYTES 8

/* The mapping of a loaded object, and its table for unwinding. */
struct luge_loaded_object {
	uintptr_t start;
	uintptr_t end;
	uintptr_t unwind_table; /* 0 if it has none */
	size_t unwind_entries;  /* only on 32-bit ARM, whose table does not say */
};

/* Whether luge_loader_find() may be called, which it may from glibc 2.35. */
bool luge_loader_can_find(void);

/* Returns false if no object has the address. It is safe in a signal handler. */
bool luge_loader_find(uintptr_t address, struct luge_loaded_object *object);

/*
 * The loader lists an object that another thread is opening before it has relocated it. Call this
 * in a dl_iterate_phdr() callback.
 */
bool luge_loader_has_relocated(const struct luge_image *image);
