/* The static variables of a binary, by address. */
#pragma once

#include <libelf.h>

#include "lib/util/array.h"

struct luge_variable {
	uint64_t address; /* at link time */
	uint64_t bytes;
	const char *symbol; /* untrusted; it lasts as long as the file is open */
};

/* In order of address. Free the items to end. */
typedef LUGE_ARRAY(struct luge_variable) luge_variables;

/* The file may be NULL, or have no symbols. Returns 0 or -ENOMEM. */
int luge_variables_read(luge_variables *variables, Elf *file);

/* The one that covers the address, or NULL. */
const struct luge_variable *luge_variables_find(const luge_variables *variables, uint64_t address);
