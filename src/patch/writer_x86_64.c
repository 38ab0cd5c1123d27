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

/* The operand of a call through the route, for an instruction at this address. */
static void write_distance(uint8_t *call, const struct luge_island *island, enum luge_route route)
{
	int32_t distance = (int32_t)((uintptr_t)&island->routes[route] -
				     (uintptr_t)(call + LUGE_SLED_CALL_BYTES));

	memcpy(call + LUGE_SLED_HEAD_BYTES, &distance, sizeof(distance));
}

static void write_call(uint8_t *call, const struct luge_island *island, enum luge_route route)
{
	const uint16_t opcode = LUGE_SLED_HEAD_CALL;

	memcpy(call, &opcode, sizeof(opcode));
	write_distance(call, island, route);
}

static void write_conditional(uint8_t *sled, const struct luge_island *island,
			      enum luge_route route)
{
	static const uint8_t no_op[] = {0x0f, 0x1f, 0x00};

	write_call(sled + LUGE_SLED_HEAD_BYTES, island, route);
	memcpy(sled + LUGE_SLED_HEAD_BYTES + LUGE_SLED_CALL_BYTES, no_op, sizeof(no_op));
}

static void write_event(uint8_t *sled, enum luge_sled_kind kind, const struct luge_island *island,
			enum luge_route route)
{
	static const uint8_t skip_red_zone[sizeof(LUGE_SKIP_RED_ZONE) - 1] = LUGE_SKIP_RED_ZONE;
	int sources = luge_event_sled_sources(sled, kind);
	uint8_t *call = sled + LUGE_SLED_HEAD_BYTES + sizeof(skip_red_zone);
	uint8_t *jump = call + LUGE_SLED_CALL_BYTES;

	/* A folded function's sled is in the map twice. */
	if (sources < 0)
		return;
	memcpy(sled + LUGE_SLED_HEAD_BYTES, skip_red_zone, sizeof(skip_red_zone));
	write_call(call, island, route);
	jump[0] = LUGE_OPCODE_SHORT_JUMP;
	jump[1] = (uint8_t)(sled + luge_sled_size(kind) - (jump + 2));
	jump[2] = (uint8_t)sources;
	jump[3] = (uint8_t)(sources >> 8);
}

void luge_sled_write_body(uint8_t *sled, enum luge_sled_kind kind, uint32_t function,
			  const struct luge_island *island, enum luge_route route)
{
	bool is_exit = kind == LUGE_SLED_EXIT;
	uint32_t word = luge_slot_word(is_exit ? LUGE_SLOT_EXIT : LUGE_SLOT_ENTRY, function);
	unsigned condition;

	if (luge_sled_is_event(kind)) {
		write_event(sled, kind, island, route);
	} else if (kind == LUGE_SLED_TAIL && luge_decode_condition(sled, &condition)) {
		write_conditional(sled, island, route);
	} else {
		write_distance(sled, island, route);
		sled[LUGE_SLED_CALL_BYTES] = is_exit ? LUGE_OPCODE_RETURN : LUGE_OPCODE_SHORT_JUMP;
		memcpy(sled + LUGE_SLED_WORD_OFFSET, &word, sizeof(word));
	}
}

/* Instruction fetch on x86 sees stores in order, so setting a head publishes its body. */
void luge_sled_publish_bodies(uint8_t *low, uint8_t *high)
{
	(void)low;
	(void)high;
}

static unsigned head_of(const uint8_t *sled, enum luge_sled_kind kind, bool on)
{
	unsigned skip = (unsigned)(luge_sled_size(kind) - LUGE_SLED_HEAD_BYTES) << 8;
	unsigned condition;

	if (!on)
		return kind == LUGE_SLED_EXIT ? EXIT_PADDING << 8 | LUGE_OPCODE_RETURN
					      : skip | LUGE_OPCODE_SHORT_JUMP;
	if (kind == LUGE_SLED_TAIL && luge_decode_condition(sled, &condition))
		return skip | LUGE_OPCODE_SHORT_JUMP_IF | (condition ^ 1);
	return luge_sled_is_event(kind) ? LUGE_SLED_HEAD_NO_OP : LUGE_SLED_HEAD_CALL;
}

void luge_sled_switch(uint8_t *sled, enum luge_sled_kind kind, bool on)
{
	atomic_store_explicit((_Atomic uint16_t *)(void *)sled, (uint16_t)head_of(sled, kind, on),
			      memory_order_release);
}
