/* Which integer registers a machine's C calling convention gives to each parameter. */
#pragma once

#include "lib/symbols/types.h"

/* Where a value is. Registers are numbered as a trace numbers its arguments. */
struct luge_passing {
	unsigned first_register;
	unsigned register_count; /* 0 if it is in none */
	bool is_address;         /* the register points to the value */
};

/* The registers that are still free, as one function's parameters are gone through. */
struct luge_convention {
	unsigned machine; /* as in an ELF header */
	unsigned register_bytes;
	unsigned register_count;
	bool has_float_registers;
	unsigned next_register;
	unsigned floats_used;
};

/* Returns false for a machine that it does not know. */
bool luge_convention_begin(struct luge_convention *convention, Elf *elf, bool is_variadic);

/*
 * The result comes first, since it can take a register. Both return false if they cannot tell, and
 * then nothing is known of the parameters that follow either.
 */
bool luge_convention_return(struct luge_convention *convention, const struct luge_type *type,
			    struct luge_passing *passing);
bool luge_convention_pass(struct luge_convention *convention, const struct luge_type *type,
			  struct luge_passing *passing);

/* DWARF's number for one of those registers. */
unsigned luge_convention_dwarf_register(const struct luge_convention *convention, unsigned number);
