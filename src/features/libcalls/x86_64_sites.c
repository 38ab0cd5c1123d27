/*
 * On x86-64 a site has an operand that is relative to rip, and its field is the displacement:
 *
 *   ff 25      jmp *slot(%rip)         a PLT entry, or a tail call without one
 *   ff 15      call *slot(%rip)
 *   48 8b 1d   mov slot(%rip), %rbx    or to any register, if that is then only called
 *
 * Such bytes can also be the middle of another instruction, or data. So outside the PLT they count
 * only if decoding their function from its start arrives at them.
 */
#include <emmintrin.h>
#include <string.h>

#include "elf/unwind_index.h"
#include "features/libcalls/sites.h"
#include "features/libcalls/x86_64_flow.h"
#include "features/libcalls/x86_64_instruction.h"

enum {
	FIELD_BYTES = 4,
	SITE_BYTES = 2 + FIELD_BYTES, /* from its opcode on */
	CACHE_LINE_BYTES = 64,
	/* Every linker's entries start at a multiple of this. */
	PLT_ALIGNMENT = 8,

	OPCODE_INDIRECT = 0xff,
	OPCODE_LOAD = 0x8b,
	MODRM_CALL = 0x15,
	MODRM_JUMP = 0x25,
	/* Any ModRM byte of an operand that is relative to rip, without its middle field. */
	MODRM_RELATIVE = 0x05,
	MODRM_OPERAND_MASK = 0xc7,
};

static uintptr_t slot_of(const uint8_t *field)
{
	int32_t displacement;

	memcpy(&displacement, field, sizeof(displacement));
	return (uintptr_t)field + FIELD_BYTES + (uintptr_t)(intptr_t)displacement;
}

static const uint8_t *skip(const uint8_t *code, const uint8_t *end, const char *start, size_t bytes)
{
	return (size_t)(end - code) >= bytes && !memcmp(code, start, strlen(start)) ? code + bytes
										    : code;
}

/* The field of the jump of the PLT entry that starts here, or NULL. */
static uint8_t *field_of_entry(const uint8_t *code, const uint8_t *end)
{
	code = skip(code, end, "\xf3\x0f\x1e\xfa", 4); /* endbr64 */
	code = skip(code, end, "\x41\xbb", 6);         /* mold's mov $index, %r11d */
	code = skip(code, end, "\xf2", 1);             /* bnd */
	if (end - code < SITE_BYTES || code[0] != OPCODE_INDIRECT || code[1] != MODRM_JUMP)
		return NULL;
	return (uint8_t *)code + 2;
}

void luge_sites_scan_plt(struct luge_site_search *search, struct luge_addresses section)
{
	for (uintptr_t entry = section.low; entry < section.high; entry += PLT_ALIGNMENT) {
		uint8_t *field = field_of_entry((uint8_t *)entry, (uint8_t *)section.high);

		if (field) {
			luge_sites_add(search, field, slot_of(field));
			entry = luge_align_down((uintptr_t)field + FIELD_BYTES - 1, PLT_ALIGNMENT);
		}
	}
}

static bool is_site_of_function(struct luge_addresses function, const uint8_t *opcode)
{
	struct luge_x86_instruction instruction = {.end = (const uint8_t *)function.low};

	while (instruction.end <= opcode) {
		if (!luge_x86_decode(&instruction, instruction.end, (const uint8_t *)function.high))
			return false;
	}
	if (instruction.modrm != opcode + 1 || instruction.opcode != *opcode ||
	    instruction.has_legacy_prefix)
		return false;
	if (*opcode == OPCODE_INDIRECT)
		return opcode[1] == MODRM_CALL || opcode[1] == MODRM_JUMP;
	return instruction.rex & LUGE_X86_REX_WIDE &&
	       luge_x86_is_only_called(function, instruction.end,
				       luge_x86_register(&instruction,
							 luge_x86_extension(&instruction),
							 LUGE_X86_REX_REGISTER));
}

/* Some linkers write no unwind table for the PLT, and a file's sections may be out of reach. */
static bool is_site_of_entry(struct luge_addresses segment, const uint8_t *opcode)
{
	uintptr_t entry = luge_align_down((uintptr_t)opcode, PLT_ALIGNMENT);

	for (int i = 0; i < 2 && entry >= segment.low; i++, entry -= PLT_ALIGNMENT) {
		if (field_of_entry((uint8_t *)entry, (uint8_t *)segment.high) == opcode + 2)
			return true;
	}
	return false;
}

static void consider(struct luge_site_search *search, struct luge_addresses segment,
		     uint8_t *opcode)
{
	const struct luge_image *image = search->image;
	uint8_t *field = opcode + 2;
	const struct luge_import *import = luge_libcall_import_at(search->imports, slot_of(field));
	struct luge_addresses function;
	struct luge_range range;

	if (!import)
		return;
	range = luge_unwind_index_find(image, (uintptr_t)opcode - image->load_bias);
	function = luge_sites_code_at(image, range);
	if (range.bytes ? function.low && is_site_of_function(function, opcode)
			: import->is_for_plt && is_site_of_entry(segment, opcode))
		luge_sites_add(search, field, slot_of(field));
}

static __m128i equals(__m128i bytes, int value)
{
	return _mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)value));
}

/* A bit for each of sixteen bytes, set if that and the next could be a site's opcode and ModRM. */
static unsigned candidates_at(const uint8_t *code)
{
	__m128i opcodes = _mm_loadu_si128((const void *)code);
	__m128i operands =
		_mm_loadu_si128((const void *)(code + 1)) & _mm_set1_epi8((char)MODRM_OPERAND_MASK);

	return (unsigned)_mm_movemask_epi8(
		(equals(opcodes, OPCODE_INDIRECT) | equals(opcodes, OPCODE_LOAD)) &
		equals(operands, MODRM_RELATIVE));
}

void luge_sites_scan_code(struct luge_site_search *search, struct luge_addresses segment)
{
	uint8_t *code = (uint8_t *)segment.low, *end = (uint8_t *)segment.high;

	for (; end - code >= (ptrdiff_t)sizeof(__m128i) + SITE_BYTES; code += sizeof(__m128i)) {
		for (unsigned bits = candidates_at(code); bits; bits &= bits - 1)
			consider(search, segment, code + __builtin_ctz(bits));
	}
	for (; end - code >= SITE_BYTES; code++) {
		if ((code[0] == OPCODE_INDIRECT || code[0] == OPCODE_LOAD) &&
		    (code[1] & MODRM_OPERAND_MASK) == MODRM_RELATIVE)
			consider(search, segment, code);
	}
}

static bool crosses_cache_line(const uint8_t *field)
{
	return (uintptr_t)field % CACHE_LINE_BYTES > CACHE_LINE_BYTES - FIELD_BYTES;
}

/* Another core could fetch half of a store that crosses a line, so there only one byte changes. */
uintptr_t luge_site_step_bytes(const struct luge_site *site)
{
	return crosses_cache_line(site->field) ? 1U << 8 * (FIELD_BYTES - 1) : 1;
}

void luge_site_move(const struct luge_site *site, intptr_t distance)
{
	uint32_t displacement;

	memcpy(&displacement, site->field, sizeof(displacement));
	displacement += (uint32_t)distance;
	if (crosses_cache_line(site->field))
		site->field[FIELD_BYTES - 1] = (uint8_t)(displacement >> 8 * (FIELD_BYTES - 1));
	else /* C has no word for one store that is not aligned. */
		__asm__ volatile("movl %1, (%0)"
				 :
				 : "r"(site->field), "r"(displacement)
				 : "memory");
}
