/*
 * How slots are split into columns: the contract between pack.c and unpack.c.
 *
 * A slot's key is its tag less the previous slot's stack pointer, so the same call from the same
 * caller has the same key at any depth. Most keys fit a 32-bit code, and most steps in time a byte.
 */
#pragma once

#include "base/bytes.h"
#include "format/layout.h"

/* In the order in which they are stored. */
enum luge_column {
	LUGE_COLUMN_CODES,      /* a u32 for each slot */
	LUGE_COLUMN_LONG_KEYS,  /* a u64 for each LUGE_CODE_LONG */
	LUGE_COLUMN_STEPS,      /* a byte for each slot: ticks since the previous one */
	LUGE_COLUMN_LONG_STEPS, /* a varint for each LUGE_STEP_LONG */
	LUGE_COLUMN_COUNT,
};

enum luge_codec {
	LUGE_CODEC_STORED,
	LUGE_CODEC_ZSTD,
	LUGE_CODEC_LZ4,
	LUGE_CODEC_SPARSE, /* for each byte that is not 0: a varint of the zeros before it, and it
			    */
};

enum {
	LUGE_CODE_LONG = 0,
	LUGE_STEP_LONG = 255,
};

/*
 * A code is a key's low half, with the move of the stack pointer laid into its unused bits: the
 * kind is below 8, the function below 2^18, and the move a multiple of 8 within 8 KiB.
 */
#define LUGE_CODE_WORD_BITS UINT32_C(0x03ffff07)
#define LUGE_CODE_MOVE_BIAS UINT32_C(0x2000)
#define LUGE_CODE_MOVE_LOW_BITS UINT32_C(0x00f8)
#define LUGE_CODE_MOVE_HIGH_BITS UINT32_C(0x3f00)
#define LUGE_CODE_MOVE_HIGH_SHIFT 18

/* These take numbers or vectors alike. The move has the bias added. */
#define LUGE_CODE(word, move)                          \
	((word) | ((move) & LUGE_CODE_MOVE_LOW_BITS) | \
	 ((move) & LUGE_CODE_MOVE_HIGH_BITS) << LUGE_CODE_MOVE_HIGH_SHIFT)
#define LUGE_CODE_MOVE(code)                  \
	(((code) & LUGE_CODE_MOVE_LOW_BITS) | \
	 ((code) >> LUGE_CODE_MOVE_HIGH_SHIFT & LUGE_CODE_MOVE_HIGH_BITS))
#define LUGE_CODE_MISFIT(word, move)       \
	(((word) & ~LUGE_CODE_WORD_BITS) | \
	 ((move) & ~(LUGE_CODE_MOVE_LOW_BITS | LUGE_CODE_MOVE_HIGH_BITS)))

struct luge_columns {
	uint32_t codes[LUGE_CHUNK_MAX_SLOTS];
	uint8_t steps[LUGE_CHUNK_MAX_SLOTS];
	uint64_t long_keys[LUGE_CHUNK_MAX_SLOTS];
	uint8_t long_steps[LUGE_CHUNK_MAX_SLOTS * LUGE_VARINT_MAX_BYTES];
};

static inline uint64_t luge_key_base(uint64_t previous_tag)
{
	return previous_tag & ~(uint64_t)UINT32_MAX;
}

static inline uint32_t luge_code_from_key(uint64_t key)
{
	uint32_t word = (uint32_t)key;
	uint32_t move = (uint32_t)(key >> 32) + LUGE_CODE_MOVE_BIAS;

	return LUGE_CODE_MISFIT(word, move) ? LUGE_CODE_LONG : LUGE_CODE(word, move);
}

static inline uint64_t luge_code_to_key(uint32_t code)
{
	return (uint64_t)(LUGE_CODE_MOVE(code) - LUGE_CODE_MOVE_BIAS) << 32 |
	       (code & LUGE_CODE_WORD_BITS);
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
