#include "features/libcalls/x86_64_flow.h"

#include <string.h>

#include "base/macros.h"
#include "features/libcalls/x86_64_instruction.h"

#define ESCAPED(byte) (LUGE_X86_MAP_0F | (byte))

enum {
	BRANCHES_MAX = 256,
	INSTRUCTIONS_MAX = 20000,

	RBX = 3,
	RBP = 5,
	R12 = 12,

	/* Opcode ff, and its extensions. */
	INDIRECT = 0xff,
	INDIRECT_CALL = 2,
	INDIRECT_JUMP = 4,
};

enum outcome {
	GOES_ON,
	ENDS, /* the value is gone, or the path joins one that is followed anyway */
	ESCAPES,
};

struct flow {
	struct luge_addresses function;
	unsigned number;               /* of the register */
	uint32_t starts[BRANCHES_MAX]; /* of the paths, as offsets in the function */
	size_t start_count;
	size_t instruction_count;
};

static bool is_kept_across_calls(unsigned number)
{
	return number == RBX || number == RBP || number >= R12;
}

static unsigned middle_register(const struct luge_x86_instruction *instruction)
{
	return luge_x86_register(instruction, luge_x86_extension(instruction),
				 LUGE_X86_REX_REGISTER);
}

static bool is_operand(const struct luge_x86_instruction *instruction, unsigned number)
{
	return !luge_x86_has_memory_operand(instruction) &&
	       luge_x86_register(instruction, *instruction->modrm, LUGE_X86_REX_BASE) == number;
}

/* Whether the register is the ModRM operand, or part of its address. */
static bool is_in_operand(const struct luge_x86_instruction *instruction, unsigned number)
{
	const uint8_t *modrm = instruction->modrm;
	bool has_sib = luge_x86_has_memory_operand(instruction) && (*modrm & 7) == 4;
	unsigned base = modrm[has_sib] & 7;

	if (has_sib && luge_x86_register(instruction, modrm[1] >> 3, LUGE_X86_REX_INDEX) == number)
		return true;
	return (*modrm >> 6 || base != RBP) &&
	       luge_x86_register(instruction, base, LUGE_X86_REX_BASE) == number;
}

/* Whether the ModRM byte's middle field is more of the opcode. */
static bool is_extended(unsigned opcode)
{
	switch (opcode) {
	case 0x80 ... 0x83:
	case 0xc0 ... 0xc1:
	case 0xc6 ... 0xc7:
	case 0xd0 ... 0xdf:
	case 0xf6 ... 0xff:
	case ESCAPED(0x18)... ESCAPED(0x1f):
	case ESCAPED(0x90)... ESCAPED(0x9f):
	case ESCAPED(0xba):
		return true;
	default:
		return false;
	}
}

/* A vector register with the same number counts too, which errs on the safe side. */
static bool mentions(const struct luge_x86_instruction *instruction, unsigned number)
{
	if (instruction->modrm)
		return instruction->vector_source == (int)number ||
		       is_in_operand(instruction, number) ||
		       (!is_extended(instruction->opcode) &&
			middle_register(instruction) == number);
	switch (instruction->opcode) {
	case 0x50 ... 0x5f:                  /* push and pop */
	case 0x90 ... 0x97:                  /* xchg */
	case ESCAPED(0xc8)... ESCAPED(0xcf): /* bswap */
		return luge_x86_register(instruction, instruction->opcode, LUGE_X86_REX_BASE) ==
		       number;
	default:
		return false;
	}
}

/* A compiler writes a register's low byte only if it has no more use for the rest. */
static bool overwrites(const struct luge_x86_instruction *instruction, unsigned number)
{
	/* With no REX prefix, the byte register of rbp's number is ch. */
	bool has_low_byte = instruction->rex || number != RBP;
	unsigned own = luge_x86_register(instruction, instruction->opcode, LUGE_X86_REX_BASE);

	switch (instruction->opcode) {
	case 0x58 ... 0x5f: /* pop */
	case 0xb8 ... 0xbf: /* mov $immediate */
		return own == number;
	case 0xb0 ... 0xb7:
		return own == number && has_low_byte;
	case 0x63: /* movsx, movzx, mov and lea, to the middle register */
	case 0x8b:
	case 0x8d:
	case ESCAPED(0xb6)... ESCAPED(0xb7):
	case ESCAPED(0xbe)... ESCAPED(0xbf):
		return middle_register(instruction) == number &&
		       !is_in_operand(instruction, number);
	case 0x89: /* mov, to the operand */
		return is_operand(instruction, number) && middle_register(instruction) != number;
	case 0xc7:
		return is_operand(instruction, number);
	case ESCAPED(0x90)... ESCAPED(0x9f): /* set on a condition */
		return is_operand(instruction, number) && has_low_byte;
	case 0x31: /* xor with itself */
	case 0x33:
		return is_operand(instruction, number) && middle_register(instruction) == number;
	default:
		return false;
	}
}

static bool is_indirect(const struct luge_x86_instruction *instruction, unsigned extension)
{
	return instruction->opcode == INDIRECT && luge_x86_extension(instruction) == extension;
}

/* Returns false if the path cannot be followed. */
static bool add_path(struct flow *flow, uintptr_t start)
{
	uint32_t offset = (uint32_t)(start - flow->function.low);

	if (start < flow->function.low || start > flow->function.high)
		return false;
	for (size_t i = 0; i < flow->start_count; i++) {
		if (flow->starts[i] == offset)
			return true;
	}
	if (flow->start_count == BRANCHES_MAX)
		return false;
	flow->starts[flow->start_count++] = offset;
	return true;
}

static uintptr_t branch_target(const struct luge_x86_instruction *branch)
{
	int32_t distance;

	if (branch->immediate_bytes != sizeof(distance))
		return (uintptr_t)(branch->end + (int8_t)branch->end[-1]);
	memcpy(&distance, branch->end - sizeof(distance), sizeof(distance));
	return (uintptr_t)branch->end + (uintptr_t)(intptr_t)distance;
}

static enum outcome follow_control(struct flow *flow,
				   const struct luge_x86_instruction *instruction)
{
	switch (instruction->opcode) {
	case 0x70 ... 0x7f: /* conditional jumps and loops */
	case 0xe0 ... 0xe3:
	case ESCAPED(0x80)... ESCAPED(0x8f):
		return add_path(flow, branch_target(instruction)) &&
				       add_path(flow, (uintptr_t)instruction->end)
			       ? ENDS
			       : ESCAPES;
	case 0xe9: /* jumps */
	case 0xeb:
		return add_path(flow, branch_target(instruction)) ? ENDS : ESCAPES;
	case 0xcc: /* traps */
	case ESCAPED(0x0b):
		return ENDS;
	case 0xc2 ... 0xc3: /* returns */
		return ESCAPES;
	default:
		return is_indirect(instruction, INDIRECT_JUMP) ? ESCAPES : GOES_ON;
	}
}

static enum outcome follow(struct flow *flow, const struct luge_x86_instruction *instruction)
{
	unsigned number = flow->number;

	if (is_indirect(instruction, INDIRECT_CALL) && is_operand(instruction, number))
		return is_kept_across_calls(number) ? GOES_ON : ENDS;
	if (is_indirect(instruction, INDIRECT_JUMP) && is_operand(instruction, number))
		return ENDS;
	/* Any other register may be an argument, a result, or an operand that goes unnamed. */
	if (!is_kept_across_calls(number))
		return ESCAPES;
	if (overwrites(instruction, number))
		return ENDS;
	return mentions(instruction, number) ? ESCAPES : follow_control(flow, instruction);
}

/* A function can end in a call that does not return. */
static enum outcome follow_path(struct flow *flow, const uint8_t *code)
{
	const uint8_t *limit = (const uint8_t *)flow->function.high;
	struct luge_x86_instruction instruction;
	enum outcome outcome = GOES_ON;

	for (; outcome == GOES_ON && code < limit; code = instruction.end) {
		if (++flow->instruction_count > INSTRUCTIONS_MAX ||
		    !luge_x86_decode(&instruction, code, limit))
			return ESCAPES;
		outcome = follow(flow, &instruction);
	}
	return outcome;
}

bool luge_x86_is_only_called(struct luge_addresses function, const uint8_t *start,
			     unsigned register_number)
{
	struct flow flow = {.function = function, .number = register_number};

	add_path(&flow, (uintptr_t)start);
	for (size_t i = 0; i < flow.start_count; i++) {
		if (follow_path(&flow, (const uint8_t *)function.low + flow.starts[i]) == ESCAPES)
			return false;
	}
	return flow.start_count;
}
