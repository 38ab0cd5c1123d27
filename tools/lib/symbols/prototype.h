/* A function's parameters and result according to its DWARF, and the registers that they are in. */
#pragma once

#include "lib/symbols/conventions.h"

struct luge_parameter {
	const char *name; /* may be NULL; lasts as long as the DWARF */
	struct luge_type type;
	struct luge_passing passing;
};

struct luge_prototype {
	unsigned register_bytes;
	/* If not, the registers may hold anything, and can only be shown as they are. */
	bool knows_parameters;
	bool knows_result;
	bool is_variadic;
	LUGE_ARRAY(struct luge_parameter) parameters;
	struct luge_parameter result;
};

/*
 * `address` is the function's, at link time. Returns 0 or -ENOMEM. The prototype is NULL after an
 * error, and if the function's entry says too little.
 */
int luge_prototype_read(Elf *elf, Dwarf_Die *function, const char *symbol, uint64_t address,
			struct luge_prototype **prototype);
void luge_prototype_destroy(struct luge_prototype *prototype);
