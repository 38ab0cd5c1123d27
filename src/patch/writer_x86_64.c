#include <stdatomic.h>
#include <string.h>

#include "format/slot.h"
#include "patch/sled_x86_64.h"
#include "patch/writer.h"

/* The first byte of the no-op that the compiler puts after an exit sled's return. */
#define EXIT_PADDING 0x2e

_Static_assert(LUGE_SLOT_ENTRY == LUGE_SLED_BYTES - LUGE_SLED_WORD_OFFSET - 1,
	       "an entry's kind is also the distance of the jump over its id");

const uintptr_t luge_sled_reach_bytes = INT32_MAX;
const size_t luge_llvm_sled_bytes = 12;

static void set_head(uint8_t *sled, uint16_t head)
{
	/* Instruction fetch on x86 sees stores in order, so this publishes the body. */
	atomic_store_explicit((_Atomic uint16_t *)(void *)sled, head, memory_order_release);
}

void luge_sled_patch(uint8_t *sled, enum luge_sled_kind kind, uint32_t function,
		     const struct luge_island *island, enum luge_route route)
{
	bool is_exit = kind == LUGE_SLED_EXIT;
	int32_t distance = (int32_t)((uintptr_t)&island->routes[route] -
				     (uintptr_t)(sled + LUGE_SLED_CALL_BYTES));
	uint32_t word = luge_slot_word(is_exit ? LUGE_SLOT_EXIT : LUGE_SLOT_ENTRY, function);

	memcpy(sled + sizeof(uint16_t), &distance, sizeof(distance));
	sled[LUGE_SLED_CALL_BYTES] = is_exit ? LUGE_OPCODE_RETURN : LUGE_OPCODE_SHORT_JUMP;
	memcpy(sled + LUGE_SLED_WORD_OFFSET, &word, sizeof(word));
	set_head(sled, LUGE_SLED_HEAD_CALL);
}

void luge_sled_unpatch(uint8_t *sled, enum luge_sled_kind kind)
{
	set_head(sled, kind == LUGE_SLED_EXIT ? EXIT_PADDING << 8 | LUGE_OPCODE_RETURN
					      : LUGE_SLED_HEAD_SKIP);
}
