#include "lib/symbols/conventions.h"

#include <gelf.h>

enum {
	X86_FLOAT_REGISTERS = 8,
	/* On x86-64 and aarch64, a larger aggregate is not passed in integer registers. */
	PAIR_BYTES = 16,
	HOMOGENEOUS_MEMBERS_MAX = 4,
};

bool luge_convention_begin(struct luge_convention *convention, Elf *elf, bool is_variadic)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return false;
	*convention = (struct luge_convention){
		.machine = header.e_machine, .register_bytes = 8, .has_float_registers = true};
	if (header.e_machine == EM_X86_64) {
		convention->register_count = 6;
	} else if (header.e_machine == EM_AARCH64) {
		convention->register_count = 8;
	} else if (header.e_machine == EM_ARM) {
		convention->register_count = convention->register_bytes = 4;
		convention->has_float_registers =
			header.e_flags & EF_ARM_ABI_FLOAT_HARD && !is_variadic;
	}
	return convention->register_count;
}

unsigned luge_convention_dwarf_register(const struct luge_convention *convention, unsigned number)
{
	static const unsigned rdi_rsi_rdx_rcx_r8_r9[] = {5, 4, 1, 2, 8, 9};

	return convention->machine == EM_X86_64 ? rdi_rsi_rdx_rcx_r8_r9[number] : number;
}

static unsigned words_of(const struct luge_convention *convention, const struct luge_type *type)
{
	return (unsigned)(LUGE_MIN(type->bytes, LUGE_TYPE_MAPPED_BYTES) +
			  convention->register_bytes - 1) /
	       convention->register_bytes;
}

/* Takes this many registers, or as many as are left. */
static void take(struct luge_convention *convention, unsigned count, struct luge_passing *passing)
{
	passing->first_register = LUGE_MIN(convention->next_register, convention->register_count);
	passing->register_count =
		LUGE_MIN(count, convention->register_count - passing->first_register);
	convention->next_register = passing->first_register + passing->register_count;
}

static bool take_address(struct luge_convention *convention, struct luge_passing *passing)
{
	take(convention, 1, passing);
	passing->is_address = true;
	return true;
}

/* A float, or a few of one size: both Arm conventions keep these in the floating registers. */
static bool is_homogeneous(const struct luge_convention *convention, const struct luge_type *type)
{
	return convention->has_float_registers && type->float_bytes && !type->integer_bytes &&
	       !type->has_mixed_floats &&
	       (uint64_t)__builtin_popcountll(type->float_bytes) == type->bytes &&
	       type->bytes / type->float_size <= HOMOGENEOUS_MEMBERS_MAX;
}

/* Compilers disagree on these, or DWARF does not say enough about them. */
static bool is_doubtful(const struct luge_convention *convention, const struct luge_type *type)
{
	bool is_mapped = type->form != LUGE_TYPE_IMMOVABLE && type->bytes <= LUGE_TYPE_MAPPED_BYTES;

	if (type->form == LUGE_TYPE_UNKNOWN || type->form == LUGE_TYPE_VOID)
		return true;
	if (convention->machine == EM_X86_64)
		return is_mapped && type->bytes <= PAIR_BYTES &&
		       (type->has_odd_layout ||
			(type->form == LUGE_TYPE_AGGREGATE && type->float_size > sizeof(double)));
	return is_mapped && (type->has_odd_layout || !(type->integer_bytes | type->float_bytes));
}

/*
 * Each half takes an integer register if it has an integer member. Unless all fit, none is taken.
 */
static bool pass_on_x86(struct luge_convention *convention, const struct luge_type *type,
			struct luge_passing *passing)
{
	unsigned integers = 0, floats = 0;

	if (type->bytes > PAIR_BYTES)
		return true;
	/*
	 * A long double goes on the stack and a __float128 does not, and DWARF describes them
	 * alike.
	 */
	if (type->float_size > sizeof(double))
		return true;
	for (unsigned shift = 0; shift < PAIR_BYTES; shift += 8) {
		if ((uint8_t)(type->integer_bytes >> shift))
			integers++;
		else if ((uint8_t)(type->float_bytes >> shift))
			floats++;
	}
	if (convention->next_register + integers <= convention->register_count &&
	    (!floats || convention->floats_used + floats <= X86_FLOAT_REGISTERS)) {
		convention->floats_used += floats;
		take(convention, integers, passing);
	} else if (type->form != LUGE_TYPE_AGGREGATE && integers) {
		/* Before version 18, clang gave the last register to half of an __int128. */
		convention->next_register = convention->register_count;
	}
	return true;
}

static bool pass_on_arm(struct luge_convention *convention, const struct luge_type *type,
			struct luge_passing *passing)
{
	bool is_64_bit = convention->machine == EM_AARCH64;
	unsigned words = words_of(convention, type);

	if (is_homogeneous(convention, type)) {
		convention->floats_used += words;
		return true;
	}
	if (is_64_bit && type->bytes > PAIR_BYTES)
		return take_address(convention, passing);
	/* Its alignment is unknown, and no value is split once floats have reached the stack. */
	if (!is_64_bit &&
	    ((type->bytes > LUGE_TYPE_MAPPED_BYTES && convention->next_register % 2) ||
	     (words > 1 && convention->floats_used > 8)))
		return false;
	if (type->widest_member_bytes > convention->register_bytes)
		convention->next_register += convention->next_register % 2;
	take(convention, words, passing);
	return true;
}

bool luge_convention_pass(struct luge_convention *convention, const struct luge_type *type,
			  struct luge_passing *passing)
{
	*passing = (struct luge_passing){0};
	if (convention->next_register >= convention->register_count)
		return true;
	if (is_doubtful(convention, type))
		return false;
	if (type->form == LUGE_TYPE_IMMOVABLE)
		return take_address(convention, passing);
	return convention->machine == EM_X86_64 ? pass_on_x86(convention, type, passing)
						: pass_on_arm(convention, type, passing);
}

bool luge_convention_return(struct luge_convention *convention, const struct luge_type *type,
			    struct luge_passing *passing)
{
	bool is_x86 = convention->machine == EM_X86_64;
	uint64_t most_bytes = convention->machine == EM_ARM ? 4 : PAIR_BYTES;

	*passing = (struct luge_passing){0};
	if (type->form == LUGE_TYPE_VOID)
		return true;
	/*
	 * On that machine a result in memory has a register of its own, so no parameter depends on
	 * it.
	 */
	if (is_doubtful(convention, type))
		return convention->machine == EM_AARCH64;
	if (!is_x86 && is_homogeneous(convention, type))
		return true;
	if (type->form == LUGE_TYPE_IMMOVABLE ||
	    (type->form == LUGE_TYPE_AGGREGATE && type->bytes > most_bytes))
		convention->next_register += convention->machine != EM_AARCH64;
	else
		passing->register_count = !is_x86 || type->integer_bytes;
	return true;
}
