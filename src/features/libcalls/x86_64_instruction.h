/* Splitting x86-64 code into instructions, and each into its parts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	/* Added to an opcode byte that follows 0f, or a longer escape. */
	LUGE_X86_MAP_0F = 0x100,
	LUGE_X86_MAP_OTHER = 0x200,

	/* In a REX prefix. */
	LUGE_X86_REX_BASE = 1,
	LUGE_X86_REX_INDEX = 2,
	LUGE_X86_REX_REGISTER = 4,
	LUGE_X86_REX_WIDE = 8,
};

struct luge_x86_instruction {
	const uint8_t *end;
	const uint8_t *modrm; /* NULL if it has none */
	unsigned opcode;
	unsigned rex;      /* the prefix, or its bits from a vector prefix, or 0 */
	int vector_source; /* the register that a vector prefix names, or -1 */
	bool has_legacy_prefix;
	size_t immediate_bytes; /* which come last */
};

/* Returns false if the bytes before `limit` begin no instruction that compilers emit. */
bool luge_x86_decode(struct luge_x86_instruction *instruction, const uint8_t *code,
		     const uint8_t *limit);

/* The ModRM byte's middle field, without a prefix's bit: a register, or more of the opcode. */
static inline unsigned luge_x86_extension(const struct luge_x86_instruction *instruction)
{
	return *instruction->modrm >> 3 & 7;
}

static inline bool luge_x86_has_memory_operand(const struct luge_x86_instruction *instruction)
{
	return *instruction->modrm >> 6 != 3;
}

/* The number of the register that a field of three bits and a bit of the REX prefix name. */
static inline unsigned luge_x86_register(const struct luge_x86_instruction *instruction,
					 unsigned field, unsigned rex_bit)
{
	return (field & 7) | (instruction->rex & rex_bit ? 8 : 0);
}
