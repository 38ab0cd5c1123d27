/*
 * How slots are split into columns: the contract between pack.c and unpack.c.
 *
 * A slot's key is its tag less the previous slot's stack pointer, so the same call from the same
 * caller has the same key at any depth. A busy program has few keys, and a dictionary, which both
 * sides build as they go, turns each into a token.
 */
#pragma once

#include "base/bytes.h"
#include "format/layout.h"

/* In the order in which they are stored. */
enum luge_column {
	LUGE_COLUMN_TOKENS,     /* a u16 for each slot */
	LUGE_COLUMN_KEYS,       /* a u64 for each LUGE_TOKEN_NEW */
	LUGE_COLUMN_STEPS,      /* a byte for each slot: ticks since the previous one */
	LUGE_COLUMN_LONG_STEPS, /* a varint for each LUGE_STEP_LONG */
	LUGE_COLUMN_COUNT,
};

enum luge_codec {
	LUGE_CODEC_STORED,
	LUGE_CODEC_ZSTD,
};

enum {
	/* The key is the next in its column, and takes the next token while there is one. */
	LUGE_TOKEN_NEW = 0,
	LUGE_TOKEN_MAX = 2047,
	LUGE_STEP_LONG = 255,
};

struct luge_columns {
	uint16_t tokens[LUGE_CHUNK_MAX_SLOTS];
	uint8_t steps[LUGE_CHUNK_MAX_SLOTS];
	uint64_t keys[LUGE_CHUNK_MAX_SLOTS];
	uint8_t long_steps[LUGE_CHUNK_MAX_SLOTS * LUGE_VARINT_MAX_BYTES];
};

static inline uint64_t luge_key_base(uint64_t previous_tag)
{
	return previous_tag & ~(uint64_t)UINT32_MAX;
}

/* Rotated so that the step is the ticks alone unless the thread moved to a distant stack. */
static inline uint64_t luge_step_from_difference(uint64_t difference)
{
	return difference >> 8 | difference << 56;
}

static inline uint64_t luge_step_to_difference(uint64_t step)
{
	return step << 8 | step >> 56;
}
