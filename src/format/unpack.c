#include "format/unpack.h"

#include <errno.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <zstd.h>

#include "os/wide.h"

enum {
	GROUP_SLOTS = 4
};

/* One 32-bit field of each slot in a group; and the two words of one slot. */
typedef uint32_t lanes __attribute__((vector_size(GROUP_SLOTS * sizeof(uint32_t))));
typedef uint64_t slot_words __attribute__((vector_size(sizeof(struct luge_slot))));
typedef uint16_t lane_halves __attribute__((vector_size(sizeof(lanes))));
typedef uint8_t lane_bytes __attribute__((vector_size(sizeof(lanes))));

_Static_assert(sizeof(wchar_t) == sizeof(uint32_t), "wmemchr() searches the codes");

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

static int expand_sparse(struct luge_input list, uint8_t *out, size_t bytes)
{
	memset(out, 0, bytes);
	for (size_t at = 0; list.size; at++) {
		uint64_t zeros = luge_input_varint(&list);
		const uint8_t *byte = luge_input_take(&list, 1);

		if (list.failed || zeros >= bytes - at)
			return -EBADMSG;
		at += (size_t)zeros;
		out[at] = *byte;
	}
	return 0;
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
	if (codec == LUGE_CODEC_SPARSE)
		return expand_sparse(
			(struct luge_input){.data = stored, .size = (size_t)stored_bytes}, out,
			*bytes);
	if (codec == LUGE_CODEC_LZ4 &&
	    LZ4_decompress_safe(stored, out, (int)stored_bytes, (int)*bytes) == (int)*bytes)
		return 0;
	if (codec == LUGE_CODEC_ZSTD && ZSTD_decompressDCtx(unpacker->zstd, out, *bytes, stored,
							    (size_t)stored_bytes) == *bytes)
		return 0;
	return -EBADMSG;
}

void luge_skip_columns(struct luge_input *input)
{
	for (size_t i = 0; i < LUGE_COLUMN_COUNT; i++) {
		luge_input_varint(input); /* the codec */
		luge_input_varint(input); /* the plain size */
		uint64_t stored_bytes = luge_input_varint(input);

		luge_input_take(input, (size_t)LUGE_MIN(stored_bytes, LUGE_PAYLOAD_MAX_BYTES));
	}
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

/* Each lane becomes the sum of itself and those before it. */
static LUGE_ALWAYS_INLINE lanes running_sums(lanes values)
{
	const lanes zero = {0};

	values += LUGE_SHUFFLE(zero, values, 3, 4, 5, 6);
	return values + LUGE_SHUFFLE(zero, values, 2, 3, 4, 5);
}

/* A group's steps, each shifted to where a slot's value has its ticks. */
static LUGE_ALWAYS_INLINE lanes load_steps(const uint8_t *steps)
{
	const lane_bytes zero = {0};
	lane_halves halves;
	uint32_t bytes;

	memcpy(&bytes, steps, sizeof(bytes));
	halves = (lane_halves)LUGE_SHUFFLE(zero, (lane_bytes)(lanes){bytes}, 0, 16, 1, 17, 2, 18, 3,
					   19, 4, 20, 5, 21, 6, 22, 7, 23);
	return (lanes)LUGE_SHUFFLE(halves, (lane_halves)zero, 0, 8, 1, 9, 2, 10, 3, 11);
}

/* Expands whole groups as if no slot had a long form. Each is added to the slot before it. */
static LUGE_ALWAYS_INLINE void expand_groups(const uint32_t *codes, const uint8_t *steps,
					     struct luge_slot previous, struct luge_slot *slots,
					     size_t count)
{
	const slot_words base_bits = {UINT64_MAX, luge_key_base(UINT64_MAX)};
	slot_words base = (slot_words){previous.value, previous.tag} & base_bits;
	const lanes zero = {0};

	for (size_t i = 0; i < count; i += GROUP_SLOTS) {
		lanes ticks = running_sums(load_steps(steps + i));
		slot_words values[2], tags[2], last;
		lanes code, words, moves;

		memcpy(&code, codes + i, sizeof(code));
		words = code & LUGE_CODE_WORD_BITS;
		moves = running_sums(LUGE_CODE_MOVE(code) - LUGE_CODE_MOVE_BIAS);
		values[0] = (slot_words)LUGE_SHUFFLE(ticks, zero, 0, 4, 1, 5);
		values[1] = (slot_words)LUGE_SHUFFLE(ticks, zero, 2, 6, 3, 7);
		tags[0] = (slot_words)LUGE_SHUFFLE(words, moves, 0, 4, 1, 5);
		tags[1] = (slot_words)LUGE_SHUFFLE(words, moves, 2, 6, 3, 7);
#pragma GCC unroll 2
		for (size_t pair = 0; pair < 2; pair++) {
			slot_words first = base + LUGE_SHUFFLE(values[pair], tags[pair], 0, 2);

			last = base + LUGE_SHUFFLE(values[pair], tags[pair], 1, 3);
			memcpy(&slots[i + 2 * pair], &first, sizeof(first));
			memcpy(&slots[i + 2 * pair + 1], &last, sizeof(last));
		}
		base = last & base_bits;
	}
}

/* Expands one slot of any form, from the one before it. Returns false if the long keys run out. */
static LUGE_ALWAYS_INLINE bool expand_one(uint32_t code, uint64_t step, struct long_forms *longs,
					  struct luge_slot *slot)
{
	uint64_t key = luge_code_to_key(code);

	if (code == LUGE_CODE_LONG) {
		if (!longs->key_count--)
			return false;
		key = *longs->keys++;
	}
	if (step == LUGE_STEP_LONG)
		step = luge_input_varint(&longs->steps);
	slot->value += luge_step_to_difference(step);
	slot->tag = key + luge_key_base(slot->tag);
	return true;
}

/* These two give the index of the first long form from `first` on, or `end`. */

static size_t find_long_code(const uint32_t *codes, size_t first, size_t end)
{
	const void *found = wmemchr((const wchar_t *)codes + first, LUGE_CODE_LONG, end - first);

	return found ? (size_t)((const uint32_t *)found - codes) : end;
}

static size_t find_long_step(const uint8_t *steps, size_t first, size_t end)
{
	const uint8_t *found = memchr(steps + first, LUGE_STEP_LONG, end - first);

	return found ? (size_t)(found - steps) : end;
}

static LUGE_ALWAYS_INLINE bool is_long(const struct luge_columns *columns, size_t index)
{
	return columns->codes[index] == LUGE_CODE_LONG || columns->steps[index] == LUGE_STEP_LONG;
}

/*
 * The last group before a long form may run past it, and what it writes there is then replaced. So
 * the final slots, which have no room after them, are expanded one by one.
 */
static LUGE_ALWAYS_INLINE bool expand(const struct luge_columns *columns, struct long_forms *longs,
				      struct luge_slot *slots, size_t count)
{
	size_t groups_end = count - LUGE_MIN(count, GROUP_SLOTS);
	size_t long_code = 0;
	struct luge_slot slot = {0};

	for (size_t i = 0; i < count; i++) {
		if (i < groups_end && !is_long(columns, i) && !is_long(columns, i + 1)) {
			size_t end;

			if (long_code <= i)
				long_code = find_long_code(columns->codes, i, groups_end);
			end = find_long_step(columns->steps, i, long_code);
			expand_groups(&columns->codes[i], &columns->steps[i], slot, &slots[i],
				      end - i);
			i = end;
			slot = slots[i - 1];
		}
		if (!expand_one(columns->codes[i], columns->steps[i], longs, &slot))
			return false;
		slots[i] = slot;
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
