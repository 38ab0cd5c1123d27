#include "format/unpack.h"

#include <errno.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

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

int luge_unpacker_slots(struct luge_unpacker *unpacker, struct luge_input *input,
			struct luge_slot *slots, size_t count)
{
	const struct luge_columns *columns = &unpacker->columns;
	struct luge_input long_steps = {.data = columns->long_steps};
	struct luge_slot slot = {0};
	size_t bytes[LUGE_COLUMN_COUNT];
	size_t keys_used = 0;

	if (read_columns(unpacker, input, bytes) < 0 || bytes[LUGE_COLUMN_STEPS] != count ||
	    bytes[LUGE_COLUMN_CODES] != count * sizeof(columns->codes[0]))
		return -EBADMSG;
	long_steps.size = bytes[LUGE_COLUMN_LONG_STEPS];

	for (size_t i = 0; i < count; i++) {
		uint64_t key = luge_code_to_key(columns->codes[i]);
		uint64_t step = columns->steps[i];

		if (LUGE_UNLIKELY(columns->codes[i] == LUGE_CODE_LONG)) {
			if (keys_used == bytes[LUGE_COLUMN_LONG_KEYS] / sizeof(key))
				return -EBADMSG;
			key = columns->long_keys[keys_used++];
		}
		if (LUGE_UNLIKELY(step == LUGE_STEP_LONG))
			step = luge_input_varint(&long_steps);
		slot.value += luge_step_to_difference(step);
		slot.tag = key + luge_key_base(slot.tag);
		slots[i] = slot;
	}
	return long_steps.failed ? -EBADMSG : 0;
}
