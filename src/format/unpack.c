#include "format/unpack.h"

#include <errno.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "os/wide.h"

enum {
	GROUP_SLOTS = 16
};

struct luge_unpacker {
	ZSTD_DCtx *zstd;
	struct luge_columns columns;
};

struct luge_unpacker *luge_unpacker_create(void)
{
	struct luge_unpacker *unpacker = malloc(sizeof(*unpacker));

	if (!unpacker)
		return NULL;
	unpacker->zstd = ZSTD_createDCtx();
	if (!unpacker->zstd) {
		free(unpacker);
		return NULL;
	}
	return unpacker;
}

void luge_unpacker_destroy(struct luge_unpacker *unpacker)
{
	if (unpacker)
		ZSTD_freeDCtx(unpacker->zstd);
	free(unpacker);
}

int luge_unpacker_block(struct luge_unpacker *unpacker, struct luge_input *input, void *out,
			size_t capacity, size_t *bytes)
{
	uint64_t codec = luge_input_varint(input);
	uint64_t plain_bytes = luge_input_varint(input);
	uint64_t stored_bytes = luge_input_varint(input);
	const void *stored;

	if (plain_bytes > capacity || stored_bytes > plain_bytes)
		return -EBADMSG;
	stored = luge_input_take(input, (size_t)stored_bytes);
	if (!stored)
		return -EBADMSG;
	*bytes = (size_t)plain_bytes;
	if (codec == LUGE_CODEC_STORED && stored_bytes == plain_bytes) {
		memcpy(out, stored, *bytes);
		return 0;
	}
	if (codec == LUGE_CODEC_LZ4 &&
	    LZ4_decompress_safe(stored, out, (int)stored_bytes, (int)*bytes) == (int)*bytes)
		return 0;
	if (codec == LUGE_CODEC_ZSTD && ZSTD_decompressDCtx(unpacker->zstd, out, *bytes, stored,
							    (size_t)stored_bytes) == *bytes)
		return 0;
	return -EBADMSG;
}

static int read_columns(struct luge_unpacker *unpacker, struct luge_input *input,
			size_t bytes[LUGE_COLUMN_COUNT])
{
	struct luge_columns *columns = &unpacker->columns;
	const struct {
		void *data;
		size_t capacity;
	} targets[LUGE_COLUMN_COUNT] = {
		[LUGE_COLUMN_CODES] = {columns->codes, sizeof(columns->codes)},
		[LUGE_COLUMN_LONG_KEYS] = {columns->long_keys, sizeof(columns->long_keys)},
		[LUGE_COLUMN_STEPS] = {columns->steps, sizeof(columns->steps)},
		[LUGE_COLUMN_LONG_STEPS] = {columns->long_steps, sizeof(columns->long_steps)},
	};

	for (size_t i = 0; i < LUGE_COLUMN_COUNT; i++) {
		if (luge_unpacker_block(unpacker, input, targets[i].data, targets[i].capacity,
					&bytes[i]) < 0)
			return -EBADMSG;
	}
	return 0;
}

/* The long forms that have not been used yet. */
struct long_forms {
	const uint64_t *keys;
	size_t key_count;
	struct luge_input steps;
};

static inline struct luge_slot next_slot(struct luge_slot previous, uint64_t key, uint64_t step)
{
	return (struct luge_slot){.value = previous.value + luge_step_to_difference(step),
				  .tag = key + luge_key_base(previous.tag)};
}

/* Returns false if the long keys run out. */
static bool expand_each(const uint32_t *codes, const uint8_t *steps, struct long_forms *longs,
			struct luge_slot slot, struct luge_slot *slots, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t key = luge_code_to_key(codes[i]);
		uint64_t step = steps[i];

		if (LUGE_UNLIKELY(codes[i] == LUGE_CODE_LONG)) {
			if (!longs->key_count--)
				return false;
			key = *longs->keys++;
		}
		if (LUGE_UNLIKELY(step == LUGE_STEP_LONG))
			step = luge_input_varint(&longs->steps);
		slots[i] = slot = next_slot(slot, key, step);
	}
	return true;
}

/*
 * Does expand_each() for a group, unless a slot has a long form. With a fixed length and no branch,
 * the first two loops become vector code.
 */
static LUGE_ALWAYS_INLINE bool expand_group(const uint32_t *codes, const uint8_t *steps,
					    struct luge_slot slot, struct luge_slot *slots)
{
	uint64_t keys[GROUP_SLOTS];
	uint32_t long_codes = 0;
	uint8_t long_steps = 0;

	for (size_t i = 0; i < GROUP_SLOTS; i++)
		long_steps += steps[i] == LUGE_STEP_LONG;
	if (long_steps)
		return false;
#pragma GCC unroll 4
	for (size_t i = 0; i < GROUP_SLOTS; i++) {
		keys[i] = luge_code_to_key(codes[i]);
		long_codes += codes[i] == LUGE_CODE_LONG;
	}
	if (long_codes)
		return false;
#pragma GCC unroll 16
	for (size_t i = 0; i < GROUP_SLOTS; i++)
		slots[i] = slot = next_slot(slot, keys[i], steps[i]);
	return true;
}

static LUGE_ALWAYS_INLINE bool expand(const struct luge_columns *columns, struct long_forms *longs,
				      struct luge_slot *slots, size_t count)
{
	for (size_t i = 0; i < count; i += GROUP_SLOTS) {
		struct luge_slot previous = i ? slots[i - 1] : (struct luge_slot){0};
		size_t length = LUGE_MIN(count - i, GROUP_SLOTS);
		const uint32_t *codes = &columns->codes[i];
		const uint8_t *steps = &columns->steps[i];

		if (length == GROUP_SLOTS && expand_group(codes, steps, previous, &slots[i]))
			continue;
		if (!expand_each(codes, steps, longs, previous, &slots[i], length))
			return false;
	}
	return !longs->steps.failed;
}

LUGE_WIDE static bool expand_wide(const struct luge_columns *columns, struct long_forms *longs,
				  struct luge_slot *slots, size_t count)
{
	return expand(columns, longs, slots, count);
}

int luge_unpacker_slots(struct luge_unpacker *unpacker, struct luge_input *input,
			struct luge_slot *slots, size_t count)
{
	const struct luge_columns *columns = &unpacker->columns;
	struct long_forms longs = {.keys = columns->long_keys, .steps.data = columns->long_steps};
	size_t bytes[LUGE_COLUMN_COUNT];

	if (read_columns(unpacker, input, bytes) < 0 || bytes[LUGE_COLUMN_STEPS] != count ||
	    bytes[LUGE_COLUMN_CODES] != count * sizeof(columns->codes[0]))
		return -EBADMSG;
	longs.key_count = bytes[LUGE_COLUMN_LONG_KEYS] / sizeof(columns->long_keys[0]);
	longs.steps.size = bytes[LUGE_COLUMN_LONG_STEPS];
	if (LUGE_HAS_WIDE())
		return expand_wide(columns, &longs, slots, count) ? 0 : -EBADMSG;
	return expand(columns, &longs, slots, count) ? 0 : -EBADMSG;
}
