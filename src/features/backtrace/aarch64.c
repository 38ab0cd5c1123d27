#include <string.h>

#include "features/backtrace/port.h"

const char luge_port_library[] = "libunwind-aarch64.so.8";
const unw_regnum_t luge_port_pc = UNW_AARCH64_PC;
const bool luge_port_marks_interrupted_frame = false;

bool luge_port_caller_register(const struct luge_registers *registers, unw_regnum_t number,
			       unw_word_t *value)
{
	/* A function signs its return address only after its entry sled. */
	if (number == UNW_AARCH64_PC)
		number = UNW_AARCH64_X30;
	if ((size_t)number >= LUGE_COUNT_OF(registers->general))
		return false;
	*value = registers->general[number];
	return true;
}

/* Strips a pointer authentication code. The instruction is a no-op on processors that have none. */
uintptr_t luge_port_code_address(uintptr_t value)
{
	register uintptr_t x30 __asm__("x30") = value;

	__asm__("hint #7 /* xpaclri */" : "+r"(x30));
	return x30;
}

/* The first fields of libunwind's private description of a procedure: where its CFI is. */
struct rule_places {
	unw_word_t common_start, common_end, start, end;
};

enum {
	CFA_NOP = 0x00,
	CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_NEGATE_RA_STATE = 0x2d,
	CFA_OFFSET = 0x80, /* with a register in the low six bits */
	CFA_PRIMARY_MASK = 0xc0,
	MOST_OPERANDS = 2,
};

/* A digit is a size in bytes, "n" a LEB128 number, and "b" a block that begins with its size. */
static const char *operands_of(uint8_t opcode)
{
	static const char extended[][MOST_OPERANDS + 1] = {
		[0x01] = "4",  [0x02] = "1",  [0x03] = "2",  [0x04] = "4",  [0x05] = "nn",
		[0x06] = "n",  [0x07] = "n",  [0x08] = "n",  [0x09] = "nn", [0x0c] = "nn",
		[0x0d] = "n",  [0x0e] = "n",  [0x0f] = "b",  [0x10] = "nb", [0x11] = "nn",
		[0x12] = "nn", [0x13] = "n",  [0x14] = "nn", [0x15] = "nn", [0x16] = "nb",
		[0x2e] = "n",  [0x2f] = "nn",
	};

	if (opcode < LUGE_COUNT_OF(extended))
		return extended[opcode];
	return (opcode & CFA_PRIMARY_MASK) == CFA_OFFSET ? "n" : "";
}

/* A byte that cannot be read is 0, which ends any number. */
static uint8_t take_byte(struct luge_memory_reader *memory, uintptr_t *at)
{
	uint8_t byte = 0;

	luge_memory_reader_read(memory, (*at)++, &byte, 1);
	return byte;
}

static uint32_t take_number(struct luge_memory_reader *memory, uintptr_t *at)
{
	uint32_t number = 0;

	for (unsigned shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
		byte = take_byte(memory, at);
		number |= shift < 32 ? (byte & 0x7f) << shift : 0;
	}
	return number;
}

static void skip_operands(struct luge_memory_reader *memory, uintptr_t *at, uint8_t opcode)
{
	const char *operands = operands_of(opcode);

	for (size_t i = 0; i < MOST_OPERANDS && operands[i]; i++) {
		if (operands[i] == 'n') {
			take_number(memory, at);
		} else if (operands[i] == 'b') {
			uint32_t size = take_number(memory, at);

			*at += size;
		} else {
			*at += (size_t)(operands[i] - '0');
		}
	}
}

/*
 * Removes the CFI rule that marks a return address as signed, which libunwind 1.6 rejects.
 * luge_port_code_address() strips every address anyway.
 */
unw_word_t luge_port_mend_rules(const void *unwind_info, struct luge_memory_reader *memory,
				uintptr_t address, unw_word_t word)
{
	const struct rule_places *places = unwind_info;
	uint8_t *bytes = (uint8_t *)&word;
	uintptr_t end = LUGE_MIN(places->end, address + sizeof(word));

	if (address >= end || (!memchr(bytes, CFA_NEGATE_RA_STATE, sizeof(word)) &&
			       !memchr(bytes, CFA_NEGATE_RA_STATE_WITH_PC, sizeof(word))))
		return word;
	for (uintptr_t at = places->start; at < end;) {
		uint8_t opcode = take_byte(memory, &at);

		if (at > address &&
		    (opcode == CFA_NEGATE_RA_STATE || opcode == CFA_NEGATE_RA_STATE_WITH_PC))
			bytes[at - 1 - address] = CFA_NOP;
		skip_operands(memory, &at, opcode);
	}
	return word;
}
