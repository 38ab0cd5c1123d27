/*
 * The seven instructions of a 32-bit ARM sled, which is never Thumb code:
 *
 *   idle      b .+28, and six no-ops
 *   patched   nop; push {pc}; ldr pc, target; b .+16; target; the slot's kind and function id
 *
 * The trampoline pops the address of the branch. So no register changes, and the stack pointer is
 * wrong for the function's unwind table at one instruction only.
 *
 * Only the first instruction ever changes under a running thread, and only among branches and the
 * no-op, which Arm allows. A return or a jump can have a condition, and the sled before it then
 * starts with a branch on the opposite one.
 *
 * The address is in the sled itself, since its trampoline never changes. Compilers emit no event
 * sleds.
 */
#include <elf.h>
#include <stdatomic.h>

#include "format/slot.h"
#include "patch/decode.h"
#include "patch/encode.h"

#define NO_OP UINT32_C(0xe320f000)
#define SKIP_IF(condition) ((uint32_t)(condition) << 28 | 0x0a000005)
#define PUSH UINT32_C(0xe52df004)
#define JUMP UINT32_C(0xe59ff000)
#define SKIP_DATA UINT32_C(0xea000002)
#define LLVM_HEAD UINT32_C(0xe92d4001)

enum {
	/* The places of instructions in a sled. */
	PUSH_AT = 1,
	JUMP_AT = 2,
	RETURN_AT = 3,
	TARGET_AT = 4,
	DATA_AT = 5,
	WORDS = 7,

	ALWAYS = 14,
	STACK = 13,
	/* An instruction reads the pc as this far past itself. */
	PC_AHEAD_BYTES = 8,
};

const unsigned luge_sled_machine = EM_ARM;
const uintptr_t luge_sled_reach_bytes = UINTPTR_MAX;
const size_t luge_llvm_sled_bytes = WORDS * sizeof(uint32_t);
const unsigned luge_argument_registers = 4;

/* A file's code need not be aligned in memory. */
static uint32_t word_at(const uint8_t *code, size_t index)
{
	uint32_t word;

	__builtin_memcpy(&word, code + index * sizeof(word), sizeof(word));
	return word;
}

static unsigned condition_of(uint32_t word)
{
	return word >> 28;
}

/* Recognising */

size_t luge_sled_size(enum luge_sled_kind kind)
{
	(void)kind;
	return WORDS * sizeof(uint32_t);
}

static bool is_branch(uint32_t word)
{
	return (word & 0x0f000000) == 0x0a000000 && condition_of(word) <= ALWAYS;
}

static bool is_register_branch(uint32_t word)
{
	return (word & 0x0ffffff0) == 0x012fff10 && (word & 15) < STACK;
}

bool luge_sled_precedes_jump(const uint8_t *exit_sled)
{
	uint32_t next = word_at(exit_sled, WORDS);

	return is_branch(next) || is_register_branch(next);
}

enum luge_sled_state luge_sled_inspect(const uint8_t *sled, enum luge_sled_kind kind)
{
	uint32_t head = word_at(sled, 0);

	if ((uintptr_t)sled % sizeof(head) || luge_sled_is_user_event(kind))
		return LUGE_SLED_UNEXPECTED;
	if (head == SKIP_IF(ALWAYS))
		return LUGE_SLED_IDLE;
	if ((head == NO_OP || head == SKIP_IF(condition_of(head))) &&
	    word_at(sled, PUSH_AT) == PUSH && word_at(sled, JUMP_AT) == JUMP)
		return LUGE_SLED_OURS;
	return head == LLVM_HEAD ? LUGE_SLED_FOREIGN : LUGE_SLED_UNEXPECTED;
}

/* Decoding */

const uint8_t *luge_decode_sled(const struct luge_registers *registers)
{
	return (const uint8_t *)(registers->return_address - RETURN_AT);
}

uint32_t luge_decode_word(const struct luge_registers *registers)
{
	return word_at(luge_decode_sled(registers), DATA_AT);
}

/* An exit sled comes before a return that also pops the last of the function's frame. */
uint64_t luge_decode_sp(const struct luge_registers *registers)
{
	uint32_t next = word_at(luge_decode_sled(registers), WORDS);
	uint32_t sp = registers->general[STACK];

	if ((uint8_t)luge_decode_word(registers) != LUGE_SLOT_EXIT)
		return sp;
	if ((next & 0x0fff8000) == 0x08bd8000)
		return sp + 4 * (uint32_t)__builtin_popcount(next & 0xffff);
	return (next & 0x0ffff000) == 0x049df000 ? sp + (next & 0xfff) : sp;
}

uint64_t luge_decode_argument(const struct luge_registers *registers, unsigned index)
{
	return registers->general[index];
}

/* The upper half means something only if the result has 64 bits. */
uint64_t luge_decode_result(const struct luge_registers *registers)
{
	return (uint64_t)registers->general[1] << 32 | registers->general[0];
}

struct luge_user_event luge_decode_user_event(const struct luge_registers *registers)
{
	(void)registers;
	return (struct luge_user_event){0};
}

const uint8_t *luge_decode_event_sled(const struct luge_registers *registers)
{
	return luge_decode_sled(registers);
}

const uint8_t *luge_decode_direct_target(const uint8_t *sled)
{
	uint32_t jump = word_at(sled, WORDS);

	if (!is_branch(jump))
		return NULL;
	return sled + WORDS * sizeof(jump) + PC_AHEAD_BYTES + ((int32_t)(jump << 8) >> 6);
}

bool luge_decode_is_conditional(const uint8_t *sled)
{
	return condition_of(word_at(sled, WORDS)) < ALWAYS;
}

const uint8_t *luge_decode_target(const struct luge_registers *registers)
{
	const uint8_t *sled = luge_decode_sled(registers);
	uint32_t jump = word_at(sled, WORDS);

	return is_register_branch(jump) ? (const uint8_t *)registers->general[jump & 15]
					: luge_decode_direct_target(sled);
}

static uint32_t rotated_constant(uint32_t word)
{
	unsigned by = 2 * (word >> 8 & 15);

	return (word & 0xff) >> by | (word & 0xff) << (-by & 31);
}

/* add ip, pc, #high; add ip, ip, #middle, once or more; ldr pc, [ip, #low]! */
const uint8_t *const *luge_decode_stub(const uint8_t *code)
{
	uintptr_t address = (uintptr_t)code + PC_AHEAD_BYTES;
	size_t at = 0;

	if ((uintptr_t)code % 4 || (word_at(code, 0) & 0xfffff000) != 0xe28fc000)
		return NULL;
	do
		address += rotated_constant(word_at(code, at++));
	while ((word_at(code, at) & 0xfffff000) == 0xe28cc000);
	if ((word_at(code, at) & 0xfffff000) != 0xe5bcf000)
		return NULL;
	return (const void *)(address + (word_at(code, at) & 0xfff));
}

bool luge_decode_is_traced(const uint8_t *function)
{
	return (uintptr_t)function % 4 == 0 && word_at(function, 0) == NO_OP &&
	       luge_sled_inspect(function, LUGE_SLED_ENTRY) == LUGE_SLED_OURS;
}

/* Writing */

int luge_code_protection(const uint8_t *properties, size_t bytes, unsigned long hwcap2)
{
	(void)properties;
	(void)bytes;
	(void)hwcap2;
	return 0;
}

void luge_sled_write_body(uint8_t *sled, enum luge_sled_kind kind, uint32_t function,
			  const struct luge_island *island, enum luge_trampoline_id id)
{
	uint32_t *words = (uint32_t *)(void *)sled;

	words[PUSH_AT] = PUSH;
	words[JUMP_AT] = JUMP;
	words[RETURN_AT] = SKIP_DATA;
	words[TARGET_AT] = (uintptr_t)island->trampolines[id];
	words[DATA_AT] =
		luge_slot_word(kind == LUGE_SLED_EXIT ? LUGE_SLOT_EXIT : LUGE_SLOT_ENTRY, function);
}

/* Nothing to do: clang emits no event sleds for 32-bit ARM. */
void luge_sled_narrow_event_type(uint8_t *sled)
{
	(void)sled;
}

/* Instructions have one size, so a body that is left in place misleads no decoder. */
void luge_sled_clear_body(uint8_t *sled) // NOLINT(readability-non-const-parameter)
{
	(void)sled;
}

void luge_sled_switch(uint8_t *sled, enum luge_sled_kind kind, bool on)
{
	uint32_t head = on ? NO_OP : SKIP_IF(ALWAYS);

	if (on && luge_sled_is_exit(kind) && luge_decode_is_conditional(sled))
		head = SKIP_IF(condition_of(word_at(sled, WORDS)) ^ 1);
	atomic_store_explicit((_Atomic uint32_t *)(void *)sled, head, memory_order_relaxed);
}
