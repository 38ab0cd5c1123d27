/* Reading DWARF's entries, which may be damaged. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/* These follow an entry to its declaration. The first gives `otherwise` for what is absent. */
uint64_t luge_die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise);
bool luge_die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target);

/* The owner's type, past typedefs and qualifiers, and from a stub to its type unit. */
bool luge_die_bare_type(Dwarf_Die *owner, Dwarf_Die *type);

/* The compiler of the entry's unit, with its version and often its flags; or "". */
const char *luge_die_producer(Dwarf_Die *die);

#define LUGE_EACH_CHILD(parent, child) \
	for (int ended = dwarf_child(parent, child); !ended; ended = dwarf_siblingof(child, child))
