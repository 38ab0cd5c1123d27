/* On x86-64 a site has an operand that is relative to rip, and its field is the displacement. */
#include <string.h>

#include "features/libcalls/sites.h"
#include "patch/decode.h"

enum {
	FIELD_BYTES = 4,
	CACHE_LINE_BYTES = 64,
	/* Every linker's entries start at a multiple of this. */
	PLT_ALIGNMENT = 8,
	/* ff /4, with an operand that is relative to rip. */
	OPCODE_INDIRECT = 0xff,
	MODRM_JUMP = 0x25,
	INDIRECT_BYTES = 6,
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
	if (end - code < INDIRECT_BYTES || code[0] != OPCODE_INDIRECT || code[1] != MODRM_JUMP)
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

void luge_sites_scan_code(struct luge_site_search *search, struct luge_addresses segment)
{
	(void)search;
	(void)segment;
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
