/* Whether a function has been muted, by its entry sled. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "check.h"

struct sled {
	const volatile uint8_t *code;
	uint8_t patched[8]; /* the part of an entry sled that is switched */
};

UNTRACED static struct sled sled_at(uintptr_t function)
{
	/* The lowest bit marks Thumb code. NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct sled sled = {.code = (const volatile uint8_t *)(function & ~(uintptr_t)1)};

	for (size_t i = 0; i < sizeof(sled.patched); i++)
		sled.patched[i] = sled.code[i];
	return sled;
}

UNTRACED static bool is_muted(const struct sled *sled)
{
	for (size_t i = 0; i < sizeof(sled->patched); i++) {
		if (sled->code[i] != sled->patched[i])
			return true;
	}
	return false;
}
