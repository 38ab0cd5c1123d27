/*
 * The eight instructions of an AArch64 sled:
 *
 *   idle      b .+32, and seven no-ops
 *   jumping   nop; adr x17, .+24; adrp x16, entry; ldr x16, [x16, :lo12:entry];
 *             add x16, x16, #8; br x16; the slot's kind and function id; bti j
 *   calling   nop; stp x0, x30, [sp, #-16]!; adrp x0, entry; ldr x0, [x0, :lo12:entry]; blr x0;
 *             ldp x0, x30, [sp], #16; b .+8; the slot's kind and function id
 *
 * `entry` is the island's pointer to the trampoline.
 *
 * Only the first instruction changes under a running thread, and only between a branch and a no-op,
 * which Arm allows. The function's own return or jump follows the sled.
 *
 * A jumping sled leaves sp and x30 as the function's unwind table describes them, so a signal
 * handler can unwind from any instruction. It changes only x16 and x17, which no calling convention
 * keeps across a call or a return, since a linker's veneer may use them.
 *
 * A calling sled changes no register, and serves where x16 or x17 may be live: before a tail call
 * through one of them, and for events. It must move sp to free a register, because a signal's frame
 * overwrites whatever is below sp. So the unwind table is wrong at four of its instructions.
 *
 * An event sled has six instructions, or nine if it is typed. The compiler's moves can destroy each
 * other's sources, so they are never run. The patch is a calling sled up to the ldp, but borrows
 * the register that holds the address instead of x0. Which of the event trampoline ids it uses
 * tells the register of the size, and whether it is typed. If it is, a branch and the type's
 * register follow.
 */
#include <elf.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "format/slot.h"
#include "os/kernel.h"
#include "patch/decode.h"
#include "patch/encode.h"

#define NO_OP UINT32_C(0xd503201f)
#define BRANCH(words) (UINT32_C(0x14000000) | (uint32_t)(words))
#define PUSH_WITH_LINK UINT32_C(0xa9bf7be0) /* with the other register in the lowest five bits */
#define POP_WITH_LINK UINT32_C(0xa8c17be0)
#define PAGE_ADDRESS UINT32_C(0x90000000)
#define LOAD UINT32_C(0xf9400000)
#define CALL_REGISTER UINT32_C(0xd63f0000)
#define RETURN UINT32_C(0xd65f03c0)
#define RETURN_WITH_KEY_A UINT32_C(0xd65f0bff)
#define RETURN_WITH_KEY_B UINT32_C(0xd65f0fff)
#define ADD_JUMP_ENTRY UINT32_C(0x91002210)     /* add x16, x16, #8: see trampolines/aarch64.S */
#define SET_RETURN_ADDRESS UINT32_C(0x100000d1) /* adr x17, .+24 */
#define JUMP_TO_X16 UINT32_C(0xd61f0200)
#define JUMP_LANDING_PAD UINT32_C(0xd503249f)

enum {
	/* The places of instructions in a jumping sled. */
	JUMPING_LINK_AT = 1,
	JUMPING_PAGE_AT = 2,
	JUMPING_ADD_AT = 4,
	JUMPING_JUMP_AT = 5,
	JUMPING_DATA_AT = 6,
	JUMPING_RETURN_AT = 7,

	/* In a calling sled. */
	PUSH_AT = 1,
	LOAD_AT = 3,
	CALL_AT = 4,
	RETURN_AT = 5,
	DATA_AT = 7,

	CALL_WORDS = 8,
	CUSTOM_WORDS = 6,
	TYPED_WORDS = 9,

	REGISTER_MASK = 31,
	X16 = 16,
	X17 = 17,
	LINK = 30,
	STACK = 31, /* in other operands, 31 is the zero register */
	EVENT_TRAMPOLINES = LUGE_TRAMPOLINE_LIMIT - LUGE_TRAMPOLINE_EVENT,
	TYPED_CHOICE = 32,
};

const unsigned luge_sled_machine = EM_AARCH64;
const uintptr_t luge_sled_reach_bytes = INT32_MAX;
const size_t luge_llvm_sled_bytes = CALL_WORDS * sizeof(uint32_t);
const unsigned luge_argument_registers = LUGE_ARGUMENTS_MAX;

/* A file's code need not be aligned in memory. */
static uint32_t word_at(const uint8_t *code, size_t index)
{
	uint32_t word;

	__builtin_memcpy(&word, code + index * sizeof(word), sizeof(word));
	return word;
}

static int64_t signed_field(uint32_t word, unsigned lowest_bit, unsigned bits)
{
	return (int32_t)(word << (32 - lowest_bit - bits)) >> (32 - bits);
}

static unsigned base_register(uint32_t word)
{
	return word >> 5 & REGISTER_MASK;
}

static uint32_t load_offset(uint32_t load)
{
	return (load >> 10 & 0xfff) * 8;
}

/* Recognising */

size_t luge_sled_size(enum luge_sled_kind kind)
{
	if (!luge_sled_is_user_event(kind))
		return CALL_WORDS * sizeof(uint32_t);
	return (kind == LUGE_SLED_TYPED_EVENT ? TYPED_WORDS : CUSTOM_WORDS) * sizeof(uint32_t);
}

static bool is_branch(uint32_t word)
{
	return (word & 0xfc000000) == BRANCH(0);
}

/* Includes the branches that authenticate their target first. */
static bool is_register_branch(uint32_t word)
{
	return (word & 0xfefff000) == 0xd61f0000;
}

bool luge_sled_precedes_jump(const uint8_t *exit_sled)
{
	uint32_t next = word_at(exit_sled, CALL_WORDS);

	return is_branch(next) || is_register_branch(next);
}

struct operands {
	unsigned type, address, size;
};

/* The registers that an event's moves read. Returns false unless the body is the compiler's. */
static bool find_operands(const uint8_t *sled, enum luge_sled_kind kind, struct operands *operands)
{
	bool is_typed = kind == LUGE_SLED_TYPED_EVENT;
	unsigned *sources[] = {&operands->type, &operands->address, &operands->size};
	size_t at = PUSH_AT + 1 + is_typed;

	if (word_at(sled, PUSH_AT) != (is_typed ? 0xa9be07e0 : 0xa9bf07e0))
		return false;
	operands->type = 0;
	for (unsigned target = 0; target < 2U + is_typed; target++, at++) {
		if ((word_at(sled, at) & 0x7fe0ffff) != (0x2a0003e0 | target))
			return false;
		*sources[target + !is_typed] = word_at(sled, at) >> 16 & REGISTER_MASK;
	}
	return (word_at(sled, at) & 0xfc000000) == 0x94000000 && operands->address < LINK;
}

static bool has_jumping_body(const uint8_t *sled)
{
	return word_at(sled, JUMPING_ADD_AT) == ADD_JUMP_ENTRY &&
	       word_at(sled, JUMPING_LINK_AT) == SET_RETURN_ADDRESS &&
	       word_at(sled, JUMPING_JUMP_AT) == JUMP_TO_X16;
}

static bool has_calling_body(const uint8_t *sled)
{
	uint32_t borrowed = word_at(sled, PUSH_AT) & REGISTER_MASK;

	return word_at(sled, PUSH_AT) == (PUSH_WITH_LINK | borrowed) &&
	       word_at(sled, CALL_AT) == (CALL_REGISTER | borrowed << 5);
}

enum luge_sled_state luge_sled_inspect(const uint8_t *sled, enum luge_sled_kind kind)
{
	uint32_t head = word_at(sled, 0);
	struct operands operands;

	if ((uintptr_t)sled % sizeof(head))
		return LUGE_SLED_UNEXPECTED;
	if (head == NO_OP && (has_jumping_body(sled) || has_calling_body(sled)))
		return LUGE_SLED_OURS;
	if (head == (luge_sled_is_user_event(kind) ? NO_OP : PUSH_WITH_LINK))
		return LUGE_SLED_FOREIGN;
	if (head == BRANCH(luge_sled_size(kind) / sizeof(head)) &&
	    (!luge_sled_is_user_event(kind) || has_calling_body(sled) ||
	     find_operands(sled, kind, &operands)))
		return LUGE_SLED_IDLE;
	return LUGE_SLED_UNEXPECTED;
}

/* Decoding */

/* Looks for the br of a jumping sled. A calling sled has its ldr in that place. */
static bool is_from_jumping_sled(const struct luge_registers *registers)
{
	return registers->return_address[JUMPING_JUMP_AT - JUMPING_RETURN_AT] == JUMP_TO_X16;
}

const uint8_t *luge_decode_sled(const struct luge_registers *registers)
{
	return (const uint8_t *)(registers->return_address -
				 (is_from_jumping_sled(registers) ? JUMPING_RETURN_AT : RETURN_AT));
}

uint32_t luge_decode_word(const struct luge_registers *registers)
{
	return word_at(luge_decode_sled(registers),
		       is_from_jumping_sled(registers) ? JUMPING_DATA_AT : DATA_AT);
}

uint64_t luge_decode_sp(const struct luge_registers *registers)
{
	return registers->general[STACK];
}

uint64_t luge_decode_argument(const struct luge_registers *registers, unsigned index)
{
	return registers->general[index];
}

uint64_t luge_decode_result(const struct luge_registers *registers)
{
	return registers->general[0];
}

/* The sled has put the borrowed register's own value on the stack. */
static uint64_t event_operand(const struct luge_registers *registers, unsigned number)
{
	unsigned borrowed = word_at(luge_decode_sled(registers), PUSH_AT) & REGISTER_MASK;

	if (number == STACK)
		return 0;
	return number == borrowed ? ((const uint64_t *)registers->general[STACK])[-2]
				  : registers->general[number];
}

struct luge_user_event luge_decode_user_event(const struct luge_registers *registers)
{
	const uint8_t *sled = luge_decode_sled(registers);
	unsigned choice = load_offset(word_at(sled, LOAD_AT)) / sizeof(void *) % EVENT_TRAMPOLINES;
	bool is_typed = choice & TYPED_CHOICE;

	return (struct luge_user_event){
		.is_typed = is_typed,
		.type = is_typed ? event_operand(registers, word_at(sled, DATA_AT)) : 0,
		.address = event_operand(registers, word_at(sled, PUSH_AT) & REGISTER_MASK),
		.bytes = (uint32_t)event_operand(registers, choice & REGISTER_MASK),
	};
}

const uint8_t *luge_decode_event_sled(const struct luge_registers *registers)
{
	return luge_decode_sled(registers);
}

const uint8_t *luge_decode_direct_target(const uint8_t *sled)
{
	uint32_t jump = word_at(sled, CALL_WORDS);

	return is_branch(jump) ? sled + (CALL_WORDS + signed_field(jump, 0, 26)) * 4 : NULL;
}

bool luge_decode_is_conditional(const uint8_t *sled)
{
	(void)sled;
	return false;
}

const uint8_t *luge_decode_target(const struct luge_registers *registers)
{
	const uint8_t *sled = luge_decode_sled(registers);
	uint32_t jump = word_at(sled, CALL_WORDS);

	return is_register_branch(jump) ? (const uint8_t *)registers->general[base_register(jump)]
					: luge_decode_direct_target(sled);
}

static const uint8_t *skip_landing_pad(const uint8_t *code)
{
	return (word_at(code, 0) & ~UINT32_C(0xc0)) == 0xd503241f ? code + 4 : code;
}

/* adrp x16, page; ldr x17, [x16, #offset] */
const uint8_t *const *luge_decode_stub(const uint8_t *code)
{
	uint32_t page;
	int64_t pages;

	code = skip_landing_pad(code);
	page = word_at(code, 0);
	if ((page & 0x9f00001f) != (PAGE_ADDRESS | 16) ||
	    (word_at(code, 1) & 0xffc003ff) != (LOAD | 16 << 5 | 17))
		return NULL;
	pages = signed_field(page, 5, 19) * 4 + (page >> 29 & 3);
	return (const void *)(((uintptr_t)code & ~(uintptr_t)0xfff) + (uintptr_t)(pages * 4096) +
			      load_offset(word_at(code, 1)));
}

bool luge_decode_is_traced(const uint8_t *function)
{
	const uint8_t *code = skip_landing_pad(function);

	return word_at(code, 0) == NO_OP && has_jumping_body(code);
}

/* Writing */

/* After the note's header and name, each property has a type, a size, and data in whole pairs. */
int luge_code_protection(const uint8_t *properties, size_t bytes, unsigned long hwcap2)
{
	if (!(hwcap2 & HWCAP2_BTI))
		return 0;
	for (size_t at = 4; at + 2 < bytes / sizeof(uint32_t);
	     at += 2 + ((size_t)word_at(properties, at + 1) + 7) / 8 * 2) {
		if (word_at(properties, at) == GNU_PROPERTY_AARCH64_FEATURE_1_AND &&
		    word_at(properties, at + 2) & GNU_PROPERTY_AARCH64_FEATURE_1_BTI)
			return PROT_BTI;
	}
	return 0;
}

/* Two instructions: adrp and ldr. */
static void write_load(uint32_t *words, uint32_t target, const void *entry)
{
	uint32_t pages = (uint32_t)(((uintptr_t)entry >> 12) - ((uintptr_t)words >> 12));

	words[0] = PAGE_ADDRESS | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 | target;
	words[1] = LOAD | (uint32_t)((uintptr_t)entry & 0xfff) / 8 << 10 | target << 5 | target;
}

static void write_jump(uint32_t *words, const void *entry, uint32_t data)
{
	words[JUMPING_LINK_AT] = SET_RETURN_ADDRESS;
	write_load(&words[JUMPING_PAGE_AT], X16, entry);
	words[JUMPING_ADD_AT] = ADD_JUMP_ENTRY;
	words[JUMPING_JUMP_AT] = JUMP_TO_X16;
	words[JUMPING_DATA_AT] = data;
	words[JUMPING_RETURN_AT] = JUMP_LANDING_PAD;
}

static void write_call(uint32_t *words, uint32_t borrowed, const void *entry)
{
	words[PUSH_AT] = PUSH_WITH_LINK | borrowed;
	write_load(&words[PUSH_AT + 1], borrowed, entry);
	words[CALL_AT] = CALL_REGISTER | borrowed << 5;
	words[RETURN_AT] = POP_WITH_LINK | borrowed;
}

static bool is_x16_or_x17(unsigned number)
{
	return number == X16 || number == X17;
}

/* Whether the instruction is known to leave the function without reading x16 or x17. */
static bool leaves_without_x16_or_x17(uint32_t word)
{
	/* A branch that authenticates its target may name a second register in the lowest bits. */
	if (is_register_branch(word))
		return !is_x16_or_x17(base_register(word)) && !is_x16_or_x17(word & REGISTER_MASK);
	return is_branch(word) || word == RETURN || word == RETURN_WITH_KEY_A ||
	       word == RETURN_WITH_KEY_B;
}

static void write_event(uint32_t *words, enum luge_sled_kind kind, const struct luge_island *island)
{
	void (*const *trampolines)(void) = &island->trampolines[LUGE_TRAMPOLINE_EVENT];
	bool is_typed = kind == LUGE_SLED_TYPED_EVENT;
	struct operands operands;
	size_t choice;

	/* The sled may be patched already: identical code folding lists it in the map twice. */
	if (!find_operands((const uint8_t *)words, kind, &operands))
		return;
	choice = operands.size | (is_typed ? TYPED_CHOICE : 0);
	write_call(words, operands.address,
		   (const void *)&trampolines[(choice -
					       (uintptr_t)trampolines / sizeof(*trampolines)) %
					      EVENT_TRAMPOLINES]);
	if (is_typed) {
		words[RETURN_AT + 1] = BRANCH(TYPED_WORDS - (RETURN_AT + 1));
		words[DATA_AT] = operands.type;
	}
}

void luge_sled_write_body(uint8_t *sled, enum luge_sled_kind kind, uint32_t function,
			  const struct luge_island *island, enum luge_trampoline_id id)
{
	uint32_t *words = (uint32_t *)(void *)sled;
	const void *pointer = (const void *)&island->trampolines[id];
	uint32_t data =
		luge_slot_word(kind == LUGE_SLED_EXIT ? LUGE_SLOT_EXIT : LUGE_SLOT_ENTRY, function);

	if (luge_sled_is_user_event(kind)) {
		write_event(words, kind, island);
	} else if (luge_sled_is_entry(kind) || leaves_without_x16_or_x17(words[CALL_WORDS])) {
		write_jump(words, pointer, data);
	} else {
		write_call(words, 0, pointer);
		words[RETURN_AT + 1] = BRANCH(CALL_WORDS - (RETURN_AT + 1));
		words[DATA_AT] = data;
	}
}

/* Nothing to do: every clang that emits AArch64 event sleds has 64-bit types. */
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
	atomic_store_explicit((_Atomic uint32_t *)(void *)sled,
			      on ? NO_OP : BRANCH(luge_sled_size(kind) / sizeof(uint32_t)),
			      memory_order_relaxed);
}
