/*
 * On AArch64 a site is an adrp, which finds a slot's page for the load that follows:
 *
 *   a PLT entry   adrp x16, page; ldr x17, [x16, #offset]; add x16, x16, #offset; br x17
 *   -fno-plt      adrp xN, page; ...; ldr xN, [xN, #offset]; ...; blr xN
 *
 * A shadow is a whole number of pages from the GOT, so only the adrp changes.
 */
#include "features/libcalls/sites.h"

#define PAGE_ADDRESS UINT32_C(0x90000000)
#define PAGE_ADDRESS_MASK UINT32_C(0x9f000000)
#define LOAD UINT32_C(0xf9400000)
#define ADD_IMMEDIATE UINT32_C(0x91000000)
/* Leaves an opcode and two registers. */
#define WITHOUT_OFFSET UINT32_C(0xffc003ff)
#define JUMP_TO_REGISTER UINT32_C(0xd61f0000)
#define CALL_REGISTER UINT32_C(0xd63f0000)
/* The head of an idle sled, which comes between a load and a tail call. */
#define SKIP_SLED (UINT32_C(0x14000000) | SLED_WORDS)
/* Branches, hints and system instructions. */
#define CONTROL_GROUP UINT32_C(0x14000000)
#define CONTROL_GROUP_MASK UINT32_C(0x1c000000)

enum {
	PAGE_BYTES = 4096,
	SLED_WORDS = 8,
	REGISTER_MASK = 31,
	X16 = 16,
	X17 = 17, /* the highest register that no call keeps */
	/* The most instructions that are looked through for a register's next use. */
	USE_DISTANCE_MAX = 32,
};

static uint32_t two_registers(unsigned target, unsigned base)
{
	return target | base << 5;
}

static int64_t pages_of(uint32_t adrp)
{
	return (int64_t)((int32_t)(adrp << 8) >> 13) * 4 + (adrp >> 29 & 3);
}

static uintptr_t slot_of(const uint32_t *adrp, uint32_t load)
{
	return luge_align_down((uintptr_t)adrp, PAGE_BYTES) +
	       (uintptr_t)(pages_of(*adrp) * PAGE_BYTES) + (load >> 10 & 0xfff) * sizeof(void *);
}

/* Both return the load of the site that the adrp begins, or NULL. */

static const uint32_t *load_of_entry(const uint32_t *adrp, const uint32_t *end)
{
	const uint32_t *jump;

	if (end - adrp < 4 || (*adrp & REGISTER_MASK) != X16 ||
	    (adrp[1] & WITHOUT_OFFSET) != (LOAD | two_registers(X17, X16)))
		return NULL;
	/* An entry that is always bound needs no add. */
	jump = adrp + 2 + ((adrp[2] & WITHOUT_OFFSET) == (ADD_IMMEDIATE | two_registers(X16, X16)));
	return *jump == (JUMP_TO_REGISTER | two_registers(0, X17)) ? adrp + 1 : NULL;
}

/* How many of the four fields for registers, from the lowest, the instruction may have. */
static size_t register_fields(uint32_t word)
{
	static const struct {
		uint32_t mask, value;
		size_t fields;
	} forms[] = {
		{0x1f000000, 0x10000000, 1}, /* adr and adrp */
		{0x1f800000, 0x12800000, 1}, /* a move of an immediate */
		{0x1f800000, 0x11000000, 2}, /* arithmetic with one */
		{0x1f800000, 0x12000000, 2}, /* logic with one */
		{0x3b000000, 0x39000000, 2}, /* a load or a store at an offset */
	};

	for (size_t i = 0; i < LUGE_COUNT_OF(forms); i++) {
		if ((word & forms[i].mask) == forms[i].value)
			return forms[i].fields;
	}
	return 4;
}

/* In other forms, a part of an immediate can look like the register. That errs on the safe side. */
static bool may_use(uint32_t word, unsigned number)
{
	static const unsigned shifts[] = {0, 5, 10, 16};

	for (size_t i = 0; i < register_fields(word); i++) {
		if ((word >> shifts[i] & REGISTER_MASK) == number)
			return true;
	}
	return (word & CONTROL_GROUP_MASK) == CONTROL_GROUP;
}

static const uint32_t *next_use(const uint32_t *after, const uint32_t *end, unsigned number)
{
	for (const uint32_t *code = after + 1; code < end && code - after <= USE_DISTANCE_MAX;
	     code++) {
		if (*code == SKIP_SLED)
			code += SLED_WORDS - 1;
		else if (may_use(*code, number))
			return code;
	}
	return NULL;
}

/* The load overwrites the page, and the call the function's address, so neither has other uses. */
static const uint32_t *load_of_call(const uint32_t *adrp, const uint32_t *end)
{
	unsigned number = *adrp & REGISTER_MASK;
	const uint32_t *load = number <= X17 ? next_use(adrp, end, number) : NULL, *call;

	if (!load || (*load & WITHOUT_OFFSET) != (LOAD | two_registers(number, number)))
		return NULL;
	call = next_use(load, end, number);
	return call && (*call == (CALL_REGISTER | two_registers(0, number)) ||
			*call == (JUMP_TO_REGISTER | two_registers(0, number)))
		       ? load
		       : NULL;
}

void luge_sites_scan_code(struct luge_site_search *search, struct luge_addresses segment)
{
	const uint32_t *end = (const uint32_t *)luge_align_down(segment.high, sizeof(*end));

	for (uint32_t *code = (uint32_t *)luge_align_up(segment.low, sizeof(*code)); code < end;
	     code++) {
		const uint32_t *load;

		if ((*code & PAGE_ADDRESS_MASK) != PAGE_ADDRESS)
			continue;
		load = load_of_entry(code, end);
		load = load ? load : load_of_call(code, end);
		if (load)
			luge_sites_add(search, (uint8_t *)code, slot_of(code, *load));
	}
}

void luge_sites_scan_plt(struct luge_site_search *search, struct luge_addresses section)
{
	luge_sites_scan_code(search, section);
}

uintptr_t luge_site_step_bytes(const struct luge_site *site)
{
	(void)site;
	return PAGE_BYTES;
}

void luge_site_move(const struct luge_site *site, intptr_t distance)
{
	uint32_t *adrp = (void *)site->field;
	uint32_t pages = (uint32_t)(pages_of(*adrp) + distance / PAGE_BYTES);

	__atomic_store_n(adrp,
			 PAGE_ADDRESS | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 |
				 (*adrp & REGISTER_MASK),
			 __ATOMIC_RELAXED);
}
