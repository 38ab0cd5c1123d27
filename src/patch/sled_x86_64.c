#include "patch/sled_x86_64.h"

#include <elf.h>

#include "format/slot.h"
#include "patch/sled.h"

const unsigned luge_sled_machine = EM_X86_64;
const size_t luge_sled_bytes = LUGE_SLED_BYTES;

/* The padding differs with the compiler's tuning, but always starts as a no-op does. */
static bool starts_no_op(const uint8_t *code)
{
	return code[0] == 0x2e || code[0] == 0x66 || code[0] == 0x90 ||
	       (code[0] == 0x0f && code[1] == 0x1f);
}

enum luge_sled_state luge_sled_inspect(const uint8_t *sled, enum luge_sled_kind kind)
{
	unsigned head = sled[0] | (unsigned)sled[1] << 8;
	bool is_exit = kind == LUGE_SLED_EXIT;

	/* Only an aligned head can be switched in one store. */
	if ((uintptr_t)sled % 2)
		return LUGE_SLED_UNEXPECTED;
	if (head == LUGE_SLED_HEAD_LLVM)
		return LUGE_SLED_FOREIGN;
	if (head == LUGE_SLED_HEAD_CALL &&
	    sled[LUGE_SLED_CALL_BYTES] == (is_exit ? LUGE_OPCODE_RETURN : LUGE_OPCODE_SHORT_JUMP) &&
	    sled[LUGE_SLED_WORD_OFFSET] == (is_exit ? LUGE_SLOT_EXIT : LUGE_SLOT_ENTRY))
		return LUGE_SLED_OURS;
	if (kind == LUGE_SLED_TAIL &&
	    (head & ~0xfU) == ((LUGE_SLED_HEAD_SKIP & 0xff00) | LUGE_OPCODE_SHORT_JUMP_IF) &&
	    (sled[2] | sled[3] << 8) == LUGE_SLED_HEAD_CALL)
		return LUGE_SLED_OURS;
	if (!is_exit)
		return head == LUGE_SLED_HEAD_SKIP ? LUGE_SLED_IDLE : LUGE_SLED_UNEXPECTED;
	/*
	 * A return alone proves little: code may follow it. LLVM's runtime leaves its second byte.
	 */
	if (sled[0] == LUGE_OPCODE_RETURN &&
	    (starts_no_op(sled + 1) || sled[1] == LUGE_SLED_HEAD_LLVM >> 8))
		return LUGE_SLED_IDLE;
	return LUGE_SLED_UNEXPECTED;
}
