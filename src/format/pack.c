#include "format/pack.h"

#include <lz4.h>
#include <string.h>

/* A context in the caller's memory is part of the interface for static linking. */
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "format/libcalls.h"
#include "os/wide.h"

#define IS_OLD_ZSTD (ZSTD_VERSION_NUMBER < 10501)
#if IS_OLD_ZSTD
#define ZSTD_ps_enable ZSTD_lcm_huffman
#endif

enum {
	/* Below this, a frame's header costs about what compression saves. */
	COMPRESS_MIN_BYTES = 96,
	/* Long steps are varied, and for fewer bytes their code saves little more than its table.
	 */
	LONG_STEPS_CODED_MIN_BYTES = 1024,
	BLOCK_HEADER_MAX_BYTES = LUGE_BLOCK_BOUND(0),
	/* From this size LZ4 packs names, as zstd would add milliseconds to the start. */
	MANY_NAME_BYTES = 256 << 10,
	GROUP_SLOTS = 8,
	RUN_SLOTS = 512,
	/* Steps are sparse if listing those that are not 0 takes at most a bit for each slot. */
	SLOTS_PER_SPARSE_BYTE = 8,
	/* The search gives up once the list is this far ahead of that rate. */
	SPARSE_LEAD_SLOTS = 512,
};

/* One 32-bit field of each slot in a group; or, as loaded, the four fields of two slots. */
typedef uint32_t lanes __attribute__((vector_size(GROUP_SLOTS * sizeof(uint32_t))));
typedef uint8_t lane_bytes __attribute__((vector_size(sizeof(lanes))));
typedef uint64_t lane_pairs __attribute__((vector_size(sizeof(lanes))));

/* For names. */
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
	size_t entry_count;
	size_t key_count;
	size_t long_step_bytes;
	LZ4_stream_t lz4;
	struct luge_columns columns;
};

static size_t zstd_bytes(void)
{
#if IS_OLD_ZSTD
	/* It also keeps buffers for a stream, which it does not use. */
	return ZSTD_estimateCStreamSize_usingCParams(find_repeats);
#else
	return ZSTD_estimateCCtxSize_usingCParams(find_repeats);
#endif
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
	packer->entry_count = 0;
	packer->key_count = 0;
	packer->long_step_bytes = 0;
}

size_t luge_packer_entry_count(const struct luge_packer *packer)
{
	return packer->entry_count;
}

static uint8_t put_long_step(struct luge_packer *packer, uint64_t step)
{
	uint8_t *column = packer->columns.long_steps;

	packer->long_step_bytes =
		(size_t)(luge_varint_write(column + packer->long_step_bytes, step) - column);
	return LUGE_STEP_LONG;
}

/* Codes one slot in any form. Long forms must be put in the order of their slots. */
static void put_slot(struct luge_packer *packer, size_t index, struct luge_slot slot,
		     struct luge_slot previous)
{
	uint64_t step = luge_step_from_difference(slot.value - previous.value);
	uint64_t key = slot.tag - luge_key_base(previous.tag);
	uint32_t code = luge_code_from_key(key);

	if (code == LUGE_CODE_LONG)
		packer->columns.long_keys[packer->key_count++] = key;
	packer->columns.codes[index] = code;
	packer->columns.steps[index] =
		step < LUGE_STEP_LONG ? (uint8_t)step : put_long_step(packer, step);
}

static void add_one(struct luge_packer *packer, struct luge_slot slot, struct luge_slot previous)
{
	packer->entry_count += luge_slot_kind(&slot) == LUGE_SLOT_ENTRY &&
			       luge_slot_function(&slot) < LUGE_FIRST_LIBCALL;
	put_slot(packer, packer->slot_count++, slot, previous);
}

/* The index of the first byte from `index` on that is not 0, or `bytes`. */
static LUGE_ALWAYS_INLINE size_t skip_zeros(const uint8_t *data, size_t index, size_t bytes)
{
	for (uint64_t words[2]; index + sizeof(words) <= bytes; index += sizeof(words)) {
		memcpy(words, data + index, sizeof(words));
		if (words[0] | words[1])
			return index + (words[0] ? 0 : sizeof(words[0])) +
			       (size_t)__builtin_ctzll(words[0] ? words[0] : words[1]) / 8;
	}
	while (index < bytes && !data[index])
		index++;
	return index;
}

/* Loads two slots, each minus the slot before it, but keeping its own kind and function id. */
static LUGE_ALWAYS_INLINE void load_differences(const struct luge_slot *slots, lanes *pair)
{
	lane_pairs now, before;

	LUGE_LOAD(now, slots);
	LUGE_LOAD(before, slots - 1);
	before &= (lane_pairs){UINT64_MAX, luge_key_base(UINT64_MAX), UINT64_MAX,
			       luge_key_base(UINT64_MAX)};
	*pair = (lanes)(now - before);
}

/*
 * Codes a group of slots that follow another, as if none needed a long form. Each that does gets a
 * byte that is not 0 in `longs_out`.
 */
static LUGE_ALWAYS_INLINE void add_group(const struct luge_slot *slots, uint32_t *codes_out,
					 uint8_t *steps_out, uint8_t *longs_out,
					 lanes *entry_counts)
{
	lanes pairs[GROUP_SLOTS / 2], values[2], tags[2];
	lanes value_low, value_high, word, move, codes, misfits;
	lane_bytes bytes;
	lane_pairs both;

	load_differences(slots, &pairs[0]);
	load_differences(slots + 2, &pairs[1]);
	load_differences(slots + 4, &pairs[2]);
	load_differences(slots + 6, &pairs[3]);
	/* Shuffles within each half are the cheap ones. They leave the order 0 2 4 6 1 3 5 7. */
	values[0] = LUGE_SHUFFLE(pairs[0], pairs[1], 0, 8, 1, 9, 4, 12, 5, 13);
	values[1] = LUGE_SHUFFLE(pairs[2], pairs[3], 0, 8, 1, 9, 4, 12, 5, 13);
	tags[0] = LUGE_SHUFFLE(pairs[0], pairs[1], 2, 10, 3, 11, 6, 14, 7, 15);
	tags[1] = LUGE_SHUFFLE(pairs[2], pairs[3], 2, 10, 3, 11, 6, 14, 7, 15);
	value_low = LUGE_SHUFFLE(values[0], values[1], 0, 1, 8, 9, 4, 5, 12, 13);
	value_high = LUGE_SHUFFLE(values[0], values[1], 2, 3, 10, 11, 6, 7, 14, 15);
	word = LUGE_SHUFFLE(tags[0], tags[1], 0, 1, 8, 9, 4, 5, 12, 13);
	move = LUGE_SHUFFLE(tags[0], tags[1], 2, 3, 10, 11, 6, 7, 14, 15) + LUGE_CODE_MOVE_BIAS;

	codes = LUGE_CODE(word, move);
	misfits = LUGE_CODE_MISFIT(word, move) | (lanes)(codes == LUGE_CODE_LONG) | value_high |
		  ((value_low | (value_low + 0x100)) & ~UINT32_C(0xff00));
	/* A comparison that holds gives -1. */
	*entry_counts -=
		(lanes)((word & 0xff) == LUGE_SLOT_ENTRY) & (lanes)(word < LUGE_FIRST_LIBCALL << 8);
	codes = LUGE_SHUFFLE(codes, codes, 0, 4, 1, 5, 2, 6, 3, 7);
	memcpy(codes_out, &codes, sizeof(codes));
	/* Byte 0 of each lane says whether it is long, and byte 1 is its step. */
	bytes = (lane_bytes)((value_low & 0xff00) | ((lanes)(misfits == 0) + 1));
	/* Even slots go to even bytes, and odd ones to odd. Bytes 2 and 18 are 0. */
	both = (lane_pairs)LUGE_SHUFFLE(bytes, bytes, 1, 2, 5, 2, 9, 2, 13, 2, 0, 2, 4, 2, 8, 2, 12,
					2, 18, 17, 18, 21, 18, 25, 18, 29, 18, 16, 18, 20, 18, 24,
					18, 28);
	both |= LUGE_SHUFFLE(both, both, 2, 3, 0, 1);
	memcpy(steps_out, &(uint64_t){both[0]}, GROUP_SLOTS);
	memcpy(longs_out, &(uint64_t){both[1]}, GROUP_SLOTS);
}

/* Adds whole groups. Long forms are mended afterwards, so that the first loop has no branch. */
LUGE_WIDE static void add_groups(struct luge_packer *packer, const struct luge_slot *slots,
				 size_t count)
{
	uint32_t *codes = packer->columns.codes + packer->slot_count;
	uint8_t *steps = packer->columns.steps + packer->slot_count;
	uint8_t longs[RUN_SLOTS];
	lanes entry_counts = {0};

	for (size_t i = 0; i < count; i += GROUP_SLOTS)
		add_group(slots + i, codes + i, steps + i, longs + i, &entry_counts);
	for (size_t i = 0; i < GROUP_SLOTS; i++)
		packer->entry_count += entry_counts[i];
	for (size_t i = 0; (i = skip_zeros(longs, i, count)) < count; i++)
		put_slot(packer, packer->slot_count + i, slots[i], *(slots + i - 1));
	packer->slot_count += count;
}

void luge_packer_add(struct luge_packer *packer, const struct luge_slot *slots, size_t count)
{
	bool wide = LUGE_HAS_WIDE();

	for (size_t i = 0, run; i < count; i += run) {
		run = wide && i ? LUGE_MIN(count - i, RUN_SLOTS) / GROUP_SLOTS * GROUP_SLOTS : 0;
		if (run) {
			add_groups(packer, slots + i, run);
		} else {
			add_one(packer, slots[i], i ? slots[i - 1] : packer->previous);
			run = 1;
		}
	}
	if (count)
		packer->previous = slots[count - 1];
}

/* Each compressor returns the size, or 0 if that would be no smaller. */
static size_t compress_lz4(LZ4_stream_t *lz4, uint8_t *out, const void *data, size_t bytes)
{
	return (size_t)LZ4_compress_fast_extState(lz4, data, (char *)out, (int)bytes,
						  (int)bytes - 1, 1);
}

static size_t compress_zstd(ZSTD_CCtx *zstd, const ZSTD_compressionParameters *parameters,
			    uint8_t *out, const void *data, size_t bytes)
{
	size_t size;

	if (!zstd)
		return 0;
	/* An old context fails for good once it has often had more memory than it needed. */
	if (IS_OLD_ZSTD)
		zstd = ZSTD_initStaticCCtx(zstd, zstd_bytes());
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

/* Returns the end, or NULL as soon as the bytes prove not to be sparse. */
static uint8_t *list_nonzero(uint8_t *out, const uint8_t *data, size_t bytes)
{
	const uint8_t *start = out;

	for (size_t from = 0, at; (at = skip_zeros(data, from, bytes)) < bytes; from = at + 1) {
		out = luge_varint_write(out, at - from);
		*out++ = data[at];
		if ((size_t)(out - start) * SLOTS_PER_SPARSE_BYTE >
		    LUGE_MIN(at + SPARSE_LEAD_SLOTS, bytes))
			return NULL;
	}
	return out;
}

static uint8_t *put_stored(uint8_t *out, enum luge_codec codec, size_t bytes, const void *stored,
			   size_t stored_bytes)
{
	*out++ = codec;
	out = luge_varint_write(out, bytes);
	out = luge_varint_write(out, stored_bytes);
	memmove(out, stored, stored_bytes);
	return out + stored_bytes;
}

/* Uses LZ4 if there are no zstd parameters. LZ4 finds long repeats in half the time. */
static uint8_t *put_block(struct luge_packer *packer, const ZSTD_compressionParameters *parameters,
			  uint8_t *out, const void *data, size_t bytes)
{
	/* The header's length depends on the compressed size, so the data moves down later. */
	uint8_t *compressed = out + BLOCK_HEADER_MAX_BYTES;
	enum luge_codec codec = parameters ? LUGE_CODEC_ZSTD : LUGE_CODEC_LZ4;
	size_t compressed_bytes = 0;

	if (bytes >= COMPRESS_MIN_BYTES)
		compressed_bytes = parameters ? compress_zstd(packer->zstd, parameters, compressed,
							      data, bytes)
					      : compress_lz4(&packer->lz4, compressed, data, bytes);
	return compressed_bytes ? put_stored(out, codec, bytes, compressed, compressed_bytes)
				: put_stored(out, LUGE_CODEC_STORED, bytes, data, bytes);
}

uint8_t *luge_packer_block(struct luge_packer *packer, uint8_t *out, const void *data, size_t bytes)
{
	return put_block(packer, bytes < MANY_NAME_BYTES ? &find_repeats : NULL, out, data, bytes);
}

/* Under the sampled clock nearly all steps are 0, and an entropy code would give each a bit. */
static uint8_t *put_steps(struct luge_packer *packer, uint8_t *out)
{
	const uint8_t *steps = packer->columns.steps;
	uint8_t *list = out + BLOCK_HEADER_MAX_BYTES;
	const uint8_t *end = list_nonzero(list, steps, packer->slot_count);

	return end ? put_stored(out, LUGE_CODEC_SPARSE, packer->slot_count, list,
				(size_t)(end - list))
		   : put_block(packer, &entropy_only, out, steps, packer->slot_count);
}

uint8_t *luge_packer_finish(struct luge_packer *packer, uint8_t *out)
{
	const struct luge_columns *columns = &packer->columns;
	size_t count = packer->slot_count;

	out = put_block(packer, NULL, out, columns->codes, count * sizeof(columns->codes[0]));
	out = put_block(packer, NULL, out, columns->long_keys,
			packer->key_count * sizeof(columns->long_keys[0]));
	out = put_steps(packer, out);
	if (packer->long_step_bytes < LONG_STEPS_CODED_MIN_BYTES)
		return put_stored(out, LUGE_CODEC_STORED, packer->long_step_bytes,
				  columns->long_steps, packer->long_step_bytes);
	return put_block(packer, &entropy_only, out, columns->long_steps, packer->long_step_bytes);
}
