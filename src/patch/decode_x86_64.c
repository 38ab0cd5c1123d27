#include "patch/code_ranges.h"
#include "patch/decode.h"
#include "patch/sled.h"
#include "patch/sled_x86_64.h"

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
	return code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e && code[3] == 0xfa ? code + 4
											: code;
}

static bool is_traced_function(const uint8_t *code)
{
	if (!luge_code_ranges_hold((uintptr_t)code))
		return false;
	code = skip_endbr(code);
	code += *code == 0x90; /* the sled's alignment, under -Os */
	return code[0] == (uint8_t)LUGE_SLED_HEAD_CALL &&
	       luge_sled_inspect(code, LUGE_SLED_ENTRY) == LUGE_SLED_OURS;
}

/* A PLT entry jumps through a pointer. mold's first loads the symbol's index into r11. */
static bool decode_plt(const uint8_t *code, struct jump *jump)
{
	if (!luge_code_ranges_hold((uintptr_t)code))
		return false;
	code = skip_endbr(code);
	code += code[0] == 0x41 && code[1] == 0xbb ? 6 : 0;
	return decode_jump(code, jump) && jump->operand && is_rip_relative(jump->operand);
}

/* Only in the conditional form does a no-op follow the call. */
static bool is_conditional_form(const struct luge_registers *registers)
{
	return *registers->return_address == 0x0f;
}

static const uint8_t *calling_sled(const struct luge_registers *registers)
{
	return registers->return_address - LUGE_SLED_CALL_BYTES -
	       (is_conditional_form(registers) ? LUGE_SLED_HEAD_BYTES : 0);
}

uint32_t luge_decode_word(const struct luge_registers *registers)
{
	if (is_conditional_form(registers))
		return luge_slot_word(LUGE_SLOT_ENTRY, LUGE_FUNCTION_AT_SP);
	return (uint32_t)read_int32(calling_sled(registers) + LUGE_SLED_WORD_OFFSET);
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

	return registers->general[number] + (number == RSP ? LUGE_RED_ZONE_BYTES : 0);
}

struct luge_event luge_decode_event(const struct luge_registers *registers)
{
	/* A custom sled ends right after its two bytes of sources. */
	bool is_typed = registers->return_address[1] > 2;

	return (struct luge_event){.is_typed = is_typed,
				   .type = is_typed ? (uint16_t)event_operand(registers, 0) : 0,
				   .address = event_operand(registers, is_typed),
				   .bytes = (uint32_t)event_operand(registers, is_typed + 1)};
}

unsigned luge_decode_tail(const struct luge_registers *registers)
{
	const uint8_t *target;
	struct jump jump;

	if (!decode_jump(calling_sled(registers) + LUGE_SLED_BYTES, &jump))
		return LUGE_SLOT_TAIL_OUT;
	target = jump_target(&jump, registers->general);
	if (decode_plt(target, &jump))
		target = jump_target(&jump, registers->general);
	return is_traced_function(target) ? LUGE_SLOT_TAIL_INTO : LUGE_SLOT_TAIL_OUT;
}

const uint8_t *luge_decode_direct_target(const uint8_t *sled)
{
	struct jump jump;

	decode_jump(sled + LUGE_SLED_BYTES, &jump);
	return jump.target;
}

bool luge_decode_is_direct_tail(const struct luge_registers *registers)
{
	return is_traced_function(luge_decode_direct_target(calling_sled(registers)));
}

bool luge_decode_condition(const uint8_t *sled, unsigned *condition)
{
	struct jump jump;

	decode_jump(sled + LUGE_SLED_BYTES, &jump);
	*condition = jump.condition;
	return jump.condition != ALWAYS;
}

enum luge_route luge_decode_route(const uint8_t *sled)
{
	struct jump jump, onward;

	if (!decode_jump(sled + LUGE_SLED_BYTES, &jump))
		return LUGE_ROUTE_TAIL_OUT;
	if (jump.operand || jump.condition != ALWAYS || decode_plt(jump.target, &onward))
		return LUGE_ROUTE_TAIL_VARIES;
	return is_traced_function(jump.target) ? LUGE_ROUTE_TAIL_INTO : LUGE_ROUTE_TAIL_OUT;
}
