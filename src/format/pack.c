#include "format/pack.h"

#include <string.h>

/* A context in the caller's memory is part of the interface for static linking. */
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

enum {
	DICTIONARY_BITS = 12,
	DICTIONARY_SIZE = 1 << DICTIONARY_BITS,
	/* Below this, a frame's header costs about what compression saves. */
	COMPRESS_MIN_BYTES = 96,
	BLOCK_HEADER_MAX_BYTES = LUGE_BLOCK_BOUND(0),
};

_Static_assert(DICTIONARY_SIZE > 2 * LUGE_TOKEN_MAX, "probing needs free entries");

/* For bytes that repeat in long runs: tokens, keys and names. */
static const ZSTD_compressionParameters find_repeats = {
	.windowLog = 16,
	.chainLog = 6,
	.hashLog = 12,
	.searchLog = 1,
	.minMatch = 7,
	.strategy = ZSTD_fast,
};

/*
 * For time steps, which are noise over a few values. A huge stride skips the search for matches,
 * which takes twice as long as the entropy coding and makes the result no smaller.
 */
static const ZSTD_compressionParameters entropy_only = {
	.windowLog = 16,
	.chainLog = 6,
	.hashLog = 6,
	.searchLog = 1,
	.minMatch = 7,
	.targetLength = 1 << 16,
	.strategy = ZSTD_fast,
};

struct luge_packer {
	ZSTD_CCtx *zstd;
	struct luge_slot previous;
	size_t slot_count;
	size_t key_count;
	size_t long_step_bytes;
	uint16_t last_token;
	uint16_t dictionary_tokens[DICTIONARY_SIZE]; /* LUGE_TOKEN_NEW where the entry is free */
	uint64_t dictionary_keys[DICTIONARY_SIZE];
	struct luge_columns columns;
};

static size_t zstd_bytes(void)
{
	return ZSTD_estimateCCtxSize_usingCParams(find_repeats);
}

size_t luge_packer_bytes(void)
{
	return sizeof(struct luge_packer) + zstd_bytes();
}

struct luge_packer *luge_packer_init(void *memory)
{
	struct luge_packer *packer = memory;

	packer->zstd = ZSTD_initStaticCCtx(packer + 1, zstd_bytes());
	return packer;
}

void luge_packer_begin(struct luge_packer *packer)
{
	packer->previous = (struct luge_slot){0};
	packer->slot_count = 0;
	packer->key_count = 0;
	packer->long_step_bytes = 0;
	packer->last_token = 0;
	memset(packer->dictionary_tokens, 0, sizeof(packer->dictionary_tokens));
}

static inline uint16_t token_for(struct luge_packer *packer, uint64_t key)
{
	size_t index = (size_t)luge_hash(key, DICTIONARY_BITS);

	for (; packer->dictionary_tokens[index]; index = (index + 1) % DICTIONARY_SIZE) {
		if (LUGE_LIKELY(packer->dictionary_keys[index] == key))
			return packer->dictionary_tokens[index];
	}
	if (packer->last_token < LUGE_TOKEN_MAX) {
		packer->dictionary_keys[index] = key;
		packer->dictionary_tokens[index] = ++packer->last_token;
	}
	packer->columns.keys[packer->key_count++] = key;
	return LUGE_TOKEN_NEW;
}

static uint8_t put_long_step(struct luge_packer *packer, uint64_t step)
{
	uint8_t *column = packer->columns.long_steps;

	packer->long_step_bytes =
		(size_t)(luge_varint_write(column + packer->long_step_bytes, step) - column);
	return LUGE_STEP_LONG;
}

void luge_packer_add(struct luge_packer *packer, const struct luge_slot *slots, size_t count)
{
	uint16_t *tokens = packer->columns.tokens + packer->slot_count;
	uint8_t *steps = packer->columns.steps + packer->slot_count;
	struct luge_slot previous = packer->previous;

	for (size_t i = 0; i < count; i++) {
		struct luge_slot slot = slots[i];
		uint64_t step = luge_step_from_difference(slot.value - previous.value);

		tokens[i] = token_for(packer, slot.tag - luge_key_base(previous.tag));
		steps[i] = LUGE_LIKELY(step < LUGE_STEP_LONG) ? (uint8_t)step
							      : put_long_step(packer, step);
		previous = slot;
	}
	packer->previous = previous;
	packer->slot_count += count;
}

/* Returns the compressed size, or 0 if the bytes are better stored as they are. */
static size_t compress(ZSTD_CCtx *zstd, const ZSTD_compressionParameters *parameters, uint8_t *out,
		       const void *data, size_t bytes)
{
	size_t size;

	if (!zstd || bytes < COMPRESS_MIN_BYTES)
		return 0;
	ZSTD_CCtx_reset(zstd, ZSTD_reset_session_and_parameters);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, (int)parameters->windowLog);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_chainLog, (int)parameters->chainLog);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, (int)parameters->hashLog);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_searchLog, (int)parameters->searchLog);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_minMatch, (int)parameters->minMatch);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_targetLength, (int)parameters->targetLength);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_strategy, (int)parameters->strategy);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
	size = ZSTD_compress2(zstd, out, bytes - 1, data, bytes);
	return ZSTD_isError(size) ? 0 : size;
}

static uint8_t *put_block(struct luge_packer *packer, const ZSTD_compressionParameters *parameters,
			  uint8_t *out, const void *data, size_t bytes)
{
	/* The header's length depends on the result, so the result moves down afterwards. */
	uint8_t *compressed = out + BLOCK_HEADER_MAX_BYTES;
	size_t compressed_bytes = compress(packer->zstd, parameters, compressed, data, bytes);
	size_t stored_bytes = compressed_bytes ? compressed_bytes : bytes;

	*out++ = compressed_bytes ? LUGE_CODEC_ZSTD : LUGE_CODEC_STORED;
	out = luge_varint_write(out, bytes);
	out = luge_varint_write(out, stored_bytes);
	memmove(out, compressed_bytes ? compressed : data, stored_bytes);
	return out + stored_bytes;
}

uint8_t *luge_packer_block(struct luge_packer *packer, uint8_t *out, const void *data, size_t bytes)
{
	return put_block(packer, &find_repeats, out, data, bytes);
}

uint8_t *luge_packer_finish(struct luge_packer *packer, uint8_t *out)
{
	const struct luge_columns *columns = &packer->columns;

	out = put_block(packer, &find_repeats, out, columns->tokens,
			packer->slot_count * sizeof(columns->tokens[0]));
	out = put_block(packer, &find_repeats, out, columns->keys,
			packer->key_count * sizeof(columns->keys[0]));
	out = put_block(packer, &entropy_only, out, columns->steps, packer->slot_count);
	return put_block(packer, &entropy_only, out, columns->long_steps, packer->long_step_bytes);
}
