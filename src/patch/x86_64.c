#include "patch/x86_64.h"

#include <elf.h>
#include <stdatomic.h>

#include "format/slot.h"
#include "patch/decode.h"
#include "patch/encode.h"

#define SKIP_RED_ZONE "\x48\x8d\x64\x24\x80"
#define EVENT_RETURN_OFFSET \
	(LUGE_SLED_HEAD_BYTES + sizeof(SKIP_RED_ZONE) - 1 + LUGE_SLED_CALL_BYTES)
/* The first byte of the no-op that the compiler puts after an exit sled's return. */
#define EXIT_PADDING 0x2e
/* An event sled's body ends in a jump over two bytes: three source registers, and this flag. */
#define NARROW_TYPE_FLAG 0x10
#define NARROW_TYPE_FROM_RETURN_ADDRESS 3

_Static_assert(LUGE_SLOT_ENTRY == LUGE_SLED_BYTES - LUGE_SLED_WORD_OFFSET - 1,
	       "an entry's kind is also the distance of the jump over its id");

enum {
	RSP = 4,
	ALWAYS = 16, /* not one of the processor's sixteen conditions */
};

struct jump {
	unsigned condition;
	const uint8_t *target;  /* of a direct jump */
	const uint8_t *operand; /* the ModRM byte of an indirect one */
	unsigned rex;
};

const unsigned luge_sled_machine = EM_X86_64;
const uintptr_t luge_sled_reach_bytes = INT32_MAX;
const size_t luge_llvm_sled_bytes = 12;
const unsigned luge_argument_registers = 6;

/* Recognising */

static bool starts_with(const uint8_t *code, const char *bytes)
{
	for (; *bytes; bytes++) {
		if (*code++ != (uint8_t)*bytes)
			return false;
	}
	return true;
}

size_t luge_sled_size(enum luge_sled_kind kind)
{
	if (!luge_sled_is_user_event(kind))
		return LUGE_SLED_BYTES;
	return kind == LUGE_SLED_TYPED_EVENT ? LUGE_TYPED_SLED_BYTES : LUGE_CUSTOM_SLED_BYTES;
}

bool luge_sled_precedes_jump(const uint8_t *exit_sled)
{
	(void)exit_sled;
	return false;
}

/*
 * The registers that hold an event's operands, the first in the low bits; or -1. Each operand has a
 * push and a move, or else a four-byte no-op if it is in its register already. All the pushes and
 * no-ops come first.
 */
static int event_sources(const uint8_t *sled, enum luge_sled_kind kind)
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
		if (!is_moved[i] && !starts_with(code, "\x0f\x1f\x40"))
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
	bool has_our_body = starts_with(sled + LUGE_SLED_HEAD_BYTES, SKIP_RED_ZONE);

	if (head == LUGE_SLED_HEAD_NO_OP)
		return has_our_body ? LUGE_SLED_OURS : LUGE_SLED_FOREIGN;
	if (head == (LUGE_OPCODE_SHORT_JUMP | (luge_sled_size(kind) - LUGE_SLED_HEAD_BYTES) << 8) &&
	    (has_our_body || event_sources(sled, kind) >= 0))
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
	bool has_our_body =
		sled[LUGE_SLED_CALL_BYTES] ==
			(is_exit ? LUGE_OPCODE_RETURN : LUGE_OPCODE_SHORT_JUMP) &&
		sled[LUGE_SLED_WORD_OFFSET] == (is_exit ? LUGE_SLOT_EXIT : LUGE_SLOT_ENTRY);

	/* Only an aligned head can be switched in one store. */
	if ((uintptr_t)sled % 2)
		return LUGE_SLED_UNEXPECTED;
	if (luge_sled_is_user_event(kind))
		return inspect_event(sled, kind, head);
	if (head == LUGE_SLED_HEAD_LLVM)
		return LUGE_SLED_FOREIGN;
	if (head == LUGE_SLED_HEAD_CALL && has_our_body)
		return LUGE_SLED_OURS;
	if (kind == LUGE_SLED_TAIL &&
	    (head & ~0xfU) == ((LUGE_SLED_HEAD_SKIP & 0xff00) | LUGE_OPCODE_SHORT_JUMP_IF) &&
	    (sled[2] | sled[3] << 8) == LUGE_SLED_HEAD_CALL)
		return LUGE_SLED_OURS;
	if (!is_exit)
		return head == LUGE_SLED_HEAD_SKIP ? LUGE_SLED_IDLE : LUGE_SLED_UNEXPECTED;
	/*
	 * A return opcode alone does not prove a sled, since code may follow it. LLVM's runtime
	 * leaves its own second byte there, and the agent's body can overwrite part of the no-op.
	 */
	if (sled[0] == LUGE_OPCODE_RETURN &&
	    (starts_no_op(sled + 1) || sled[1] == LUGE_SLED_HEAD_LLVM >> 8 ||
	     (sled[1] == 0x0f && has_our_body)))
		return LUGE_SLED_IDLE;
	return LUGE_SLED_UNEXPECTED;
}

/* Decoding */

static int32_t read_int32(const uint8_t *code)
{
	int32_t value;

	__builtin_memcpy(&value, code, sizeof(value));
	return value;
}

/* Returns false for any other instruction. It reads no byte that the processor would not. */
static bool decode_jump(const uint8_t *code, struct jump *jump)
{
	*jump = (struct jump){.condition = ALWAYS};
	while (*code == 0x2e || *code == 0x3e || *code == 0xf2) /* hints, notrack and bnd */
		code++;
	if ((*code & 0xf0) == 0x40)
		jump->rex = *code++;

	if (code[0] == 0xff && (code[1] & 0x38) == 0x20) {
		jump->operand = code + 1;
	} else if (code[0] == 0xe9) {
		jump->target = code + 5 + read_int32(code + 1);
	} else if (code[0] == LUGE_OPCODE_SHORT_JUMP || (code[0] & 0xf0) == 0x70) {
		jump->condition = code[0] == LUGE_OPCODE_SHORT_JUMP ? ALWAYS : code[0] & 0xf;
		jump->target = code + 2 + (int8_t)code[1];
	} else if (code[0] == 0x0f && (code[1] & 0xf0) == 0x80) {
		jump->condition = code[1] & 0xf;
		jump->target = code + 6 + read_int32(code + 2);
	}
	return jump->target || jump->operand;
}

static bool is_rip_relative(const uint8_t *operand)
{
	return (*operand & 0xc7) == 0x05;
}

static uintptr_t operand_address(const struct jump *jump, const uint64_t *general)
{
	const uint8_t *code = jump->operand;
	unsigned mode = *code >> 6;
	unsigned base = *code++ & 7;
	uintptr_t address = 0;

	if (base == RSP) { /* a SIB byte follows */
		unsigned index = (*code >> 3 & 7) | (jump->rex & 2) << 2;

		if (index != RSP)
			address = general[index] << (*code >> 6);
		base = *code++ & 7;
		if (base == 5 && mode == 0)
			return address + (uintptr_t)(intptr_t)read_int32(code);
	}
	address += general[base | (jump->rex & 1) << 3];
	if (mode)
		address += (uintptr_t)(intptr_t)(mode == 1 ? (int8_t)*code : read_int32(code));
	return address;
}

static const uint8_t *read_pointer(uintptr_t address)
{
	const uint8_t *pointer;

	__builtin_memcpy((void *)&pointer, (const void *)address, sizeof(pointer));
	return pointer;
}

/* `general` is not needed for a direct or rip-relative jump. */
static const uint8_t *jump_target(const struct jump *jump, const uint64_t *general)
{
	const uint8_t *operand = jump->operand;

	if (!operand)
		return jump->target;
	if (is_rip_relative(operand))
		return read_pointer((uintptr_t)(operand + 5 + read_int32(operand + 1)));
	if (*operand >> 6 == 3)
		return (const uint8_t *)general[(*operand & 7) | (jump->rex & 1) << 3];
	return read_pointer(operand_address(jump, general));
}

static const uint8_t *skip_endbr(const uint8_t *code)
{
	return starts_with(code, "\xf3\x0f\x1e\xfa") ? code + 4 : code;
}

bool luge_decode_is_traced(const uint8_t *function)
{
	const uint8_t *code = skip_endbr(function);

	code += *code == 0x90; /* the sled's alignment, under -Os */
	return code[0] == (uint8_t)LUGE_SLED_HEAD_CALL &&
	       luge_sled_inspect(code, LUGE_SLED_ENTRY) == LUGE_SLED_OURS;
}

/* mold's entries first load the symbol's index into r11. */
const uint8_t *const *luge_decode_stub(const uint8_t *code)
{
	struct jump jump;

	code = skip_endbr(code);
	code += starts_with(code, "\x41\xbb") ? 6 : 0;
	if (!decode_jump(code, &jump) || !jump.operand || !is_rip_relative(jump.operand))
		return NULL;
	return (const void *)(jump.operand + 5 + read_int32(jump.operand + 1));
}

/* Only in the conditional form does a no-op follow the call. */
static bool is_conditional_form(const struct luge_registers *registers)
{
	return *registers->return_address == 0x0f;
}

const uint8_t *luge_decode_sled(const struct luge_registers *registers)
{
	return registers->return_address - LUGE_SLED_CALL_BYTES -
	       (is_conditional_form(registers) ? LUGE_SLED_HEAD_BYTES : 0);
}

uint32_t luge_decode_word(const struct luge_registers *registers)
{
	if (is_conditional_form(registers))
		return luge_slot_word(LUGE_SLOT_ENTRY, LUGE_FUNCTION_AT_SP);
	return (uint32_t)read_int32(luge_decode_sled(registers) + LUGE_SLED_WORD_OFFSET);
}

uint64_t luge_decode_sp(const struct luge_registers *registers)
{
	return registers->general[RSP];
}

uint64_t luge_decode_argument(const struct luge_registers *registers, unsigned index)
{
	static const uint8_t numbers[LUGE_ARGUMENTS_MAX] = {7, 6, 2, 1, 8, 9};

	return registers->general[numbers[index]];
}

uint64_t luge_decode_result(const struct luge_registers *registers)
{
	return registers->general[0];
}

static uint64_t event_operand(const struct luge_registers *registers, unsigned index)
{
	const uint8_t *sources = registers->return_address + 2;
	unsigned number = sources[index / 2] >> index % 2 * 4 & 0xf;

	return registers->general[number];
}

struct luge_user_event luge_decode_user_event(const struct luge_registers *registers)
{
	/* A custom sled ends right after its two bytes of sources. */
	bool is_typed = registers->return_address[1] > 2;
	uint64_t type = is_typed ? event_operand(registers, 0) : 0;

	if (registers->return_address[NARROW_TYPE_FROM_RETURN_ADDRESS] & NARROW_TYPE_FLAG)
		type = (uint16_t)type;
	return (struct luge_user_event){.is_typed = is_typed,
					.type = type,
					.address = event_operand(registers, is_typed),
					.bytes = (uint32_t)event_operand(registers, is_typed + 1)};
}

const uint8_t *luge_decode_event_sled(const struct luge_registers *registers)
{
	return registers->return_address - EVENT_RETURN_OFFSET;
}

const uint8_t *luge_decode_direct_target(const uint8_t *sled)
{
	struct jump jump;

	decode_jump(sled + LUGE_SLED_BYTES, &jump);
	return jump.target;
}

const uint8_t *luge_decode_target(const struct luge_registers *registers)
{
	struct jump jump;

	return decode_jump(luge_decode_sled(registers) + LUGE_SLED_BYTES, &jump)
		       ? jump_target(&jump, registers->general)
		       : NULL;
}

static unsigned condition_after(const uint8_t *sled)
{
	struct jump jump;

	decode_jump(sled + LUGE_SLED_BYTES, &jump);
	return jump.condition;
}

bool luge_decode_is_conditional(const uint8_t *sled)
{
	return condition_after(sled) != ALWAYS;
}

/* Writing */

int luge_code_protection(const uint8_t *properties, size_t bytes, unsigned long hwcap2)
{
	(void)properties;
	(void)bytes;
	(void)hwcap2;
	return 0;
}

/* Writes the rel32 of the call at `call`, so that it goes through the island's entry for the id. */
static void write_distance(uint8_t *call, const struct luge_island *island,
			   enum luge_trampoline_id id)
{
	int32_t distance = (int32_t)((uintptr_t)&island->trampolines[id] -
				     (uintptr_t)(call + LUGE_SLED_CALL_BYTES));

	__builtin_memcpy(call + LUGE_SLED_HEAD_BYTES, &distance, sizeof(distance));
}

static void write_call(uint8_t *call, const struct luge_island *island, enum luge_trampoline_id id)
{
	const uint16_t opcode = LUGE_SLED_HEAD_CALL;

	__builtin_memcpy(call, &opcode, sizeof(opcode));
	write_distance(call, island, id);
}

static void write_conditional(uint8_t *sled, const struct luge_island *island,
			      enum luge_trampoline_id id)
{
	static const uint8_t no_op[] = {0x0f, 0x1f, 0x00};

	write_call(sled + LUGE_SLED_HEAD_BYTES, island, id);
	__builtin_memcpy(sled + LUGE_SLED_HEAD_BYTES + LUGE_SLED_CALL_BYTES, no_op, sizeof(no_op));
}

static void write_event(uint8_t *sled, enum luge_sled_kind kind, const struct luge_island *island,
			enum luge_trampoline_id id)
{
	static const uint8_t skip_red_zone[sizeof(SKIP_RED_ZONE) - 1] = SKIP_RED_ZONE;
	int sources = event_sources(sled, kind);
	uint8_t *call = sled + LUGE_SLED_HEAD_BYTES + sizeof(skip_red_zone);
	uint8_t *jump = call + LUGE_SLED_CALL_BYTES;

	/* The sled may be patched already: identical code folding lists it in the map twice. */
	if (sources < 0)
		return;
	__builtin_memcpy(sled + LUGE_SLED_HEAD_BYTES, skip_red_zone, sizeof(skip_red_zone));
	write_call(call, island, id);
	jump[0] = LUGE_OPCODE_SHORT_JUMP;
	jump[1] = (uint8_t)(sled + luge_sled_size(kind) - (jump + 2));
	jump[2] = (uint8_t)sources;
	jump[3] = (uint8_t)(sources >> 8);
}

void luge_sled_write_body(uint8_t *sled, enum luge_sled_kind kind, uint32_t function,
			  const struct luge_island *island, enum luge_trampoline_id id)
{
	bool is_exit = kind == LUGE_SLED_EXIT;
	uint32_t word = luge_slot_word(is_exit ? LUGE_SLOT_EXIT : LUGE_SLOT_ENTRY, function);

	if (luge_sled_is_user_event(kind)) {
		write_event(sled, kind, island, id);
	} else if (kind == LUGE_SLED_TAIL && luge_decode_is_conditional(sled)) {
		write_conditional(sled, island, id);
	} else {
		write_distance(sled, island, id);
		sled[LUGE_SLED_CALL_BYTES] = is_exit ? LUGE_OPCODE_RETURN : LUGE_OPCODE_SHORT_JUMP;
		__builtin_memcpy(sled + LUGE_SLED_WORD_OFFSET, &word, sizeof(word));
	}
}

void luge_sled_clear_body(uint8_t *sled)
{
	static const uint8_t no_op[LUGE_SLED_BYTES - LUGE_SLED_HEAD_BYTES] = {0x66, 0x0f, 0x1f,
									      0x84};

	__builtin_memcpy(sled + LUGE_SLED_HEAD_BYTES, no_op, sizeof(no_op));
}

void luge_sled_narrow_event_type(uint8_t *sled)
{
	sled[EVENT_RETURN_OFFSET + NARROW_TYPE_FROM_RETURN_ADDRESS] |= NARROW_TYPE_FLAG;
}

static unsigned head_of(const uint8_t *sled, enum luge_sled_kind kind, bool on)
{
	unsigned skip = (unsigned)(luge_sled_size(kind) - LUGE_SLED_HEAD_BYTES) << 8;

	if (!on)
		return kind == LUGE_SLED_EXIT ? EXIT_PADDING << 8 | LUGE_OPCODE_RETURN
					      : skip | LUGE_OPCODE_SHORT_JUMP;
	if (kind == LUGE_SLED_TAIL && luge_decode_is_conditional(sled))
		return skip | LUGE_OPCODE_SHORT_JUMP_IF | (condition_after(sled) ^ 1);
	return luge_sled_is_user_event(kind) ? LUGE_SLED_HEAD_NO_OP : LUGE_SLED_HEAD_CALL;
}

void luge_sled_switch(uint8_t *sled, enum luge_sled_kind kind, bool on)
{
	atomic_store_explicit((_Atomic uint16_t *)(void *)sled, (uint16_t)head_of(sled, kind, on),
			      memory_order_release);
}
