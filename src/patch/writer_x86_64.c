#include <stdatomic.h>
#include <string.h>

#include "format/slot.h"
#include "patch/decode.h"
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

/* The operand of a call through the route, for an instruction at this address. */
static void write_distance(uint8_t *call, const struct luge_island *island, enum luge_route route)
{
	int32_t distance = (int32_t)((uintptr_t)&island->routes[route] -
				     (uintptr_t)(call + LUGE_SLED_CALL_BYTES));

	memcpy(call + LUGE_SLED_HEAD_BYTES, &distance, sizeof(distance));
}

static void patch_conditional(uint8_t *sled, unsigned condition, const struct luge_island *island,
			      enum luge_route route)
{
	static const uint8_t no_op[] = {0x0f, 0x1f, 0x00};
	const uint16_t opcode = LUGE_SLED_HEAD_CALL;
	uint8_t *call = sled + LUGE_SLED_HEAD_BYTES;
	unsigned opposite = condition ^ 1;

	memcpy(call, &opcode, sizeof(opcode));
	write_distance(call, island, route);
	memcpy(call + LUGE_SLED_CALL_BYTES, no_op, sizeof(no_op));
	set_head(sled,
		 (uint16_t)((LUGE_SLED_HEAD_SKIP & 0xff00) | LUGE_OPCODE_SHORT_JUMP_IF | opposite));
}

void luge_sled_patch(uint8_t *sled, enum luge_sled_kind kind, uint32_t function,
		     const struct luge_island *island, enum luge_route route)
{
	bool is_exit = kind == LUGE_SLED_EXIT;
	uint32_t word = luge_slot_word(is_exit ? LUGE_SLOT_EXIT : LUGE_SLOT_ENTRY, function);
	unsigned condition;

	if (kind == LUGE_SLED_TAIL && luge_decode_condition(sled, &condition)) {
		patch_conditional(sled, condition, island, route);
		return;
	}
	write_distance(sled, island, route);
	sled[LUGE_SLED_CALL_BYTES] = is_exit ? LUGE_OPCODE_RETURN : LUGE_OPCODE_SHORT_JUMP;
	memcpy(sled + LUGE_SLED_WORD_OFFSET, &word, sizeof(word));
	set_head(sled, LUGE_SLED_HEAD_CALL);
}

void luge_sled_unpatch(uint8_t *sled, enum luge_sled_kind kind)
{
	set_head(sled, kind == LUGE_SLED_EXIT ? EXIT_PADDING << 8 | LUGE_OPCODE_RETURN
					      : LUGE_SLED_HEAD_SKIP);
}
