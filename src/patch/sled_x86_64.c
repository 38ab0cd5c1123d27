#include "patch/sled_x86_64.h"

#include <elf.h>
#include <string.h>

#include "format/slot.h"

const unsigned luge_sled_machine = EM_X86_64;

size_t luge_sled_size(enum luge_sled_kind kind)
{
	if (!luge_sled_is_event(kind))
		return LUGE_SLED_BYTES;
	return kind == LUGE_SLED_TYPED_EVENT ? LUGE_TYPED_SLED_BYTES : LUGE_CUSTOM_SLED_BYTES;
}

/*
 * Each operand has a push and a move, or else a four-byte no-op if it is in its register already.
 * All the pushes and no-ops come first.
 */
int luge_event_sled_sources(const uint8_t *sled, enum luge_sled_kind kind)
{
	enum {
		PUSH = 0x50,
		CALL = 0xe8
	};
	static const uint8_t destinations[] = {7, 6, 2}; /* rdi, rsi, rdx */
	size_t count = kind == LUGE_SLED_TYPED_EVENT ? 3 : 2;
	const uint8_t *code = sled + LUGE_SLED_HEAD_BYTES;
	bool is_moved[3];
	int sources = 0;

	for (size_t i = 0; i < count; i++) {
		is_moved[i] = *code == PUSH + destinations[i];
		if (!is_moved[i] && memcmp(code, "\x0f\x1f\x40", 3) != 0)
			return -1;
		code += is_moved[i] ? 1 : 4;
	}
	for (size_t i = 0; i < count; i++) {
		int source = destinations[i];

		if (is_moved[i]) {
			if ((code[0] & ~4) != 0x48 || code[1] != 0x89 ||
			    (code[2] & 0xc7) != (0xc0 | destinations[i]))
				return -1;
			source = (code[0] & 4) << 1 | (code[2] >> 3 & 7);
			code += 3;
		}
		sources |= source << 4 * i;
	}
	return *code == CALL ? sources : -1;
}

static enum luge_sled_state inspect_event(const uint8_t *sled, enum luge_sled_kind kind,
					  unsigned head)
{
	bool has_our_body = !memcmp(sled + LUGE_SLED_HEAD_BYTES, LUGE_SKIP_RED_ZONE,
				    sizeof(LUGE_SKIP_RED_ZONE) - 1);

	if (head == LUGE_SLED_HEAD_NO_OP)
		return has_our_body ? LUGE_SLED_OURS : LUGE_SLED_FOREIGN;
	if (head == (LUGE_OPCODE_SHORT_JUMP | (luge_sled_size(kind) - LUGE_SLED_HEAD_BYTES) << 8) &&
	    (has_our_body || luge_event_sled_sources(sled, kind) >= 0))
		return LUGE_SLED_IDLE;
	return LUGE_SLED_UNEXPECTED;
}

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
	if (luge_sled_is_event(kind))
		return inspect_event(sled, kind, head);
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
