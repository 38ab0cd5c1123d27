/* The GOT slots through which an object reaches the chosen library functions. */
#pragma once

#include "elf/image.h"
#include "options/libcall_choice.h"

/* An object may have one slot for calls of a function, and another for its address. */
#define LUGE_IMPORTS_MAX (2 * (size_t)LUGE_LIBCALL_COUNT)

struct luge_import {
	void *const *slot;
	enum luge_libcall_index function;
	bool is_for_plt; /* no code but its PLT entry uses the slot */
};

struct luge_imports {
	struct luge_import items[LUGE_IMPORTS_MAX];
	size_t count;
	uintptr_t lowest_slot;
	uintptr_t highest_slot;
	bool are_only_for_plt;
};

void luge_libcall_imports_init(const struct luge_libcall_choice *choice);

/* The object is loaded and relocated. The C library, the loader and the agent have none. */
void luge_libcall_imports_find(struct luge_imports *imports, const struct luge_image *image);

/* The import that has a slot at this address, or NULL. */
const struct luge_import *luge_libcall_import_at(const struct luge_imports *imports,
						 uintptr_t address);
