/*
 * The text that an argument points to, as captures of kind LUGE_SLOT_STRING. The one with index 0
 * is its head, and those from 1 on have eight bytes each.
 */
#pragma once

#include "format/slot.h"

#define LUGE_STRING_MAX_BYTES 256
#define LUGE_STRING_MAX_SLOTS (1 + LUGE_STRING_MAX_BYTES / 8)

_Static_assert(LUGE_STRING_MAX_SLOTS <= 1 << LUGE_CAPTURE_INDEX_BITS, "an index must fit");

/* Why the recorded bytes end where they do. */
enum luge_string_end {
	LUGE_STRING_WHOLE,
	LUGE_STRING_CUT,        /* the text is longer than the limit */
	LUGE_STRING_UNREADABLE, /* the next byte could not be read */
	LUGE_STRING_NULL,       /* the pointer was null */
};

struct luge_string_head {
	uint16_t bytes;
	uint8_t argument; /* which integer argument register, from 0 */
	uint8_t end;      /* enum luge_string_end */
};

static inline uint64_t luge_string_head_pack(struct luge_string_head head)
{
	return head.bytes | (uint64_t)head.argument << 16 | (uint64_t)head.end << 24;
}

/* Returns false if the value is no head. */
static inline bool luge_string_head_unpack(struct luge_string_head *head, uint64_t value)
{
	*head = (struct luge_string_head){(uint16_t)value, (uint8_t)(value >> 16),
					  (uint8_t)(value >> 24)};
	return head->bytes <= LUGE_STRING_MAX_BYTES && head->argument < LUGE_ARGUMENTS_MAX &&
	       head->end <= LUGE_STRING_NULL;
}
