#include "features/libcalls/x86_64_instruction.h"

#include "base/bytes.h"

enum {
	INSTRUCTION_MAX_BYTES = 15,
	OPERAND_SIZE_PREFIX = 0x66,
	ADDRESS_SIZE_PREFIX = 0x67,
	EVEX_PREFIX = 0x62,
	SHORT_VEX_PREFIX = 0xc5,
	/* As a pop, its ModRM byte's extension is 0. Otherwise it is a prefix of AMD's. */
	OPCODE_POP_OR_XOP = 0x8f,
};

/*
 * What follows each opcode byte, sixteen to a row:
 *
 *   .  nothing             m  a ModRM operand             p  it is a prefix
 *   b  one byte            B  an operand and one byte     r  it is a REX prefix
 *   z  two or four bytes   Z  an operand and those        V  it is a vector prefix
 *   w  two bytes           g  as B for a test, else m     0  an opcode of the 0f map
 *   e  three bytes         G  as Z for a test, else m     8  an opcode, and then m
 *   j  four bytes          v  two, four or eight bytes    A  an opcode, and then B
 *   o  an address          x  it is not valid
 */
static const char first_map[] = "mmmmbzxxmmmmbzx0"
				"mmmmbzxxmmmmbzxx"
				"mmmmbzpxmmmmbzpx"
				"mmmmbzpxmmmmbzpx"
				"rrrrrrrrrrrrrrrr"
				"................"
				"xxVmppppzZbB...."
				"bbbbbbbbbbbbbbbb"
				"BZxBmmmmmmmmmmmm"
				"..........x....."
				"oooo....bz......"
				"bbbbbbbbvvvvvvvv"
				"BBw.VVBZe.w..bx."
				"mmmmxxx.mmmmmmmm"
				"bbbbbbbbjjxb...."
				"p.pp..gG......mm";
static const char map_0f[] = "mmmmx.....x.xm.B"
			     "mmmmmmmmmmmmmmmm"
			     "xxxxxxxxmmmmmmmm"
			     "......x.8xAxxxxx"
			     "mmmmmmmmmmmmmmmm"
			     "mmmmmmmmmmmmmmmm"
			     "mmmmmmmmmmmmmmmm"
			     "BBBBmmm.xmmmmmmm"
			     "jjjjjjjjjjjjjjjj"
			     "mmmmmmmmmmmmmmmm"
			     "...mBmxx...mBmmm"
			     "mmmmmmmmmmBmmmmm"
			     "mmBmBBBm........"
			     "mmmmmmmmmmmmmmmm"
			     "mmmmmmmmmmmmmmmm"
			     "mmmmmmmmmmmmmmmm";

_Static_assert(sizeof(first_map) == 257 && sizeof(map_0f) == 257, "one form for each byte");

struct decoder {
	struct luge_input input;
	struct luge_x86_instruction *instruction;
	bool has_narrow_operand;
	bool has_narrow_address;
};

/* Past the end it gives 0, and the input has failed. */
static unsigned take_byte(struct decoder *decoder)
{
	const uint8_t *byte = luge_input_take(&decoder->input, 1);

	return byte ? *byte : 0;
}

/* Returns the first byte that is not a prefix. */
static unsigned take_prefixes(struct decoder *decoder)
{
	for (;;) {
		unsigned byte = take_byte(decoder);

		if (first_map[byte] != 'p' && first_map[byte] != 'r')
			return byte;
		/* Only a REX prefix that comes last counts. */
		decoder->instruction->rex = first_map[byte] == 'r' ? byte : 0;
		decoder->instruction->has_legacy_prefix |= first_map[byte] == 'p';
		decoder->has_narrow_operand |= byte == OPERAND_SIZE_PREFIX;
		decoder->has_narrow_address |= byte == ADDRESS_SIZE_PREFIX;
	}
}

/* These two take the opcode too, and return its form. */

static char take_escaped(struct decoder *decoder)
{
	unsigned byte = take_byte(decoder);

	decoder->instruction->opcode = LUGE_X86_MAP_0F | byte;
	if (map_0f[byte] != '8' && map_0f[byte] != 'A')
		return map_0f[byte];
	decoder->instruction->opcode = LUGE_X86_MAP_OTHER | take_byte(decoder);
	return map_0f[byte] == 'A' ? 'B' : 'm';
}

/* The registers' bits are stored inverted. */
static char take_vector(struct decoder *decoder, unsigned prefix)
{
	struct luge_x86_instruction *instruction = decoder->instruction;
	bool is_short = prefix == SHORT_VEX_PREFIX;
	unsigned first = take_byte(decoder);
	unsigned second = is_short ? first : take_byte(decoder);
	unsigned map = is_short ? 1 : first & (prefix == EVEX_PREFIX ? 0xf : 0x1f);
	unsigned byte;

	if (prefix == EVEX_PREFIX)
		take_byte(decoder);
	byte = take_byte(decoder);
	instruction->rex = ~first >> 5 & (is_short ? LUGE_X86_REX_REGISTER : 7);
	instruction->vector_source = (int)(~second >> 3 & 0xf);
	instruction->opcode = LUGE_X86_MAP_OTHER | byte;
	switch (map) {
	case 1:
		if (map_0f[byte] == '.')
			return '.';
		return map_0f[byte] == 'B' ? 'B' : 'm';
	case 3:
		return 'B';
	case 2:
	case 5:
	case 6:
		return 'm';
	default:
		return 'x';
	}
}

static void take_operand(struct decoder *decoder)
{
	enum {
		HAS_SIB = 4,
		NO_BASE = 5
	};
	unsigned modrm, mode, base;

	decoder->instruction->modrm = decoder->input.data;
	modrm = take_byte(decoder);
	mode = modrm >> 6;
	if (mode == 3)
		return;
	base = (modrm & 7) == HAS_SIB ? take_byte(decoder) & 7 : modrm & 7;
	if (mode || base == NO_BASE)
		luge_input_take(&decoder->input, mode == 1 ? 1 : 4);
}

static bool has_operand(char form)
{
	return form == 'm' || form == 'B' || form == 'Z' || form == 'g' || form == 'G';
}

static size_t immediate_bytes(const struct decoder *decoder, char form)
{
	bool is_wide = decoder->instruction->rex & LUGE_X86_REX_WIDE;
	size_t operand_bytes = decoder->has_narrow_operand && !is_wide ? 2 : 4;

	if ((form == 'g' || form == 'G') && luge_x86_extension(decoder->instruction) > 1)
		return 0;
	switch (form) {
	case 'b':
	case 'B':
	case 'g':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'j':
		return 4;
	case 'z':
	case 'Z':
	case 'G':
		return operand_bytes;
	case 'v':
		return is_wide ? 8 : operand_bytes;
	case 'o':
		return decoder->has_narrow_address ? 4 : 8;
	default:
		return 0;
	}
}

bool luge_x86_decode(struct luge_x86_instruction *instruction, const uint8_t *code,
		     const uint8_t *limit)
{
	size_t most = (size_t)(limit - code);
	struct decoder decoder = {
		.input = {.data = code,
			  .size = most < INSTRUCTION_MAX_BYTES ? most : INSTRUCTION_MAX_BYTES},
		.instruction = instruction,
	};
	char form;

	*instruction = (struct luge_x86_instruction){.vector_source = -1};
	instruction->opcode = take_prefixes(&decoder);
	form = first_map[instruction->opcode];
	if (form == '0')
		form = take_escaped(&decoder);
	else if (form == 'V')
		form = take_vector(&decoder, instruction->opcode);
	if (has_operand(form))
		take_operand(&decoder);
	if (form == 'x' || decoder.input.failed ||
	    (instruction->opcode == OPCODE_POP_OR_XOP && luge_x86_extension(instruction)))
		return false;
	instruction->immediate_bytes = immediate_bytes(&decoder, form);
	luge_input_take(&decoder.input, instruction->immediate_bytes);
	instruction->end = decoder.input.data;
	return !decoder.input.failed;
}
