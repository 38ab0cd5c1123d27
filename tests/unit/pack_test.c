#include "format/pack.h"

#include <errno.h>
#include <stdlib.h>

#include "format/unpack.h"
#include "random.h"
#include "random_trace.h"
#include "unit.h"

static struct luge_packer *packer;
static struct luge_unpacker *unpacker;
static struct random_trace trace;
static struct luge_slot slots[LUGE_CHUNK_MAX_SLOTS], unpacked[LUGE_CHUNK_MAX_SLOTS];
static uint8_t packed[LUGE_PACKED_MAX_BYTES], reference[LUGE_PACKED_MAX_BYTES];

static size_t pack(uint8_t *out, const struct luge_slot *source, size_t count, size_t piece)
{
	luge_packer_begin(packer);
	for (size_t done = 0; done < count; done += piece)
		luge_packer_add(packer, source + done, LUGE_MIN(piece, count - done));
	return (size_t)(luge_packer_finish(packer, out) - out);
}

static int unpack(size_t bytes, size_t count)
{
	struct luge_input input = {.data = packed, .size = bytes};

	return luge_unpacker_slots(unpacker, &input, unpacked, count);
}

/* Slots that are added one by one never take the vector path, so they are its reference. */
static size_t round_trip(const struct luge_slot *source, size_t count, size_t piece)
{
	size_t bytes = pack(packed, source, count, piece);
	size_t entry_count = luge_packer_entry_count(packer);

	assert_int_equal(pack(reference, source, count, 1), bytes);
	assert_int_equal(luge_packer_entry_count(packer), entry_count);
	assert_memory_equal(packed, reference, bytes);
	assert_int_equal(unpack(bytes, count), 0);
	assert_memory_equal(unpacked, source, count * sizeof(*source));
	return bytes;
}

TEST(realistic_slots_come_back_however_they_are_split)
{
	for (uint64_t seed = 0; seed < 60; seed++) {
		random_trace_generate(&trace, seed);
		round_trip(trace.slots, trace.count, 2 + seed);
		assert_true(round_trip(trace.slots, trace.count, trace.count) <
			    trace.count * LUGE_SLOT_BYTES / 2);
		round_trip(trace.slots, seed, trace.count);
	}
}

TEST(steps_of_zero_take_no_room_and_come_back_at_any_density)
{
	for (size_t period = 1; period < 2 * (size_t)LUGE_BUFFER_MAX_SLOTS;
	     period += 1 + period / 4) {
		const size_t count = LUGE_BUFFER_MAX_SLOTS - period % 40;
		uint64_t ticks = 0, seed = period;

		for (size_t i = 0; i < count; i++) {
			ticks += (count - 1 - i) % period ? 0 : 1 + random_below(&seed, 400);
			slots[i] = luge_slot_make(luge_slot_word(LUGE_SLOT_EXIT, 1), 0x8000, ticks);
		}
		assert_true(round_trip(slots, count, count) < 400 + 5 * count / period);
	}
}

TEST(a_sparse_block_is_refused_if_it_is_cut_or_runs_past_its_size)
{
	static const uint8_t blocks[][7] = {
		{LUGE_CODEC_SPARSE, 8, 4, 2, 9, 4, 7},       {LUGE_CODEC_SPARSE, 8, 4, 2, 9, 5, 7},
		{LUGE_CODEC_SPARSE, 8, 4, 7, 9, 0, 7},       {LUGE_CODEC_SPARSE, 8, 3, 2, 9, 4, 7},
		{LUGE_CODEC_SPARSE, 8, 4, 2, 9, 0x80, 0x80},
	};
	static const uint8_t first[8] = {[2] = 9, [7] = 7};

	for (size_t i = 0; i < LUGE_COUNT_OF(blocks); i++) {
		struct luge_input input = {.data = blocks[i], .size = sizeof(blocks[i])};
		uint8_t out[sizeof(first)];
		size_t bytes;

		assert_int_equal(luge_unpacker_block(unpacker, &input, out, sizeof(out), &bytes),
				 i ? -EBADMSG : 0);
		if (!i)
			assert_memory_equal(out, first, sizeof(first));
	}
}

TEST(a_full_chunk_of_arbitrary_slots_comes_back)
{
	for (uint64_t round = 0; round < 8; round++) {
		uint64_t seed = round;

		for (size_t i = 0; i < LUGE_CHUNK_MAX_SLOTS; i++) {
			slots[i].value = round % 2 ? random_next(&seed) : random_magnitude(&seed);
			slots[i].tag = round % 2 ? random_next(&seed) : random_magnitude(&seed);
		}
		round_trip(slots, LUGE_CHUNK_MAX_SLOTS, LUGE_CHUNK_MAX_SLOTS);
	}
}

/* Puts one odd slot among plain ones, in each lane of a vector. */
static void try_in_every_lane(uint32_t word, int64_t move, uint64_t step)
{
	for (size_t odd = 8; odd < 16; odd++) {
		uint64_t sp = 0x7f00100000, ticks = 0;

		for (size_t i = 0; i < 24; i++) {
			sp += i == odd ? (uint64_t)move : 0;
			ticks += i == odd ? step : i;
			slots[i] = luge_slot_make(
				i == odd ? word : luge_slot_word(LUGE_SLOT_ENTRY, (uint32_t)i), sp,
				ticks);
		}
		round_trip(slots, 24, 24);
	}
}

TEST(every_boundary_of_the_short_forms_comes_back)
{
	static const uint32_t words[] = {0, 1, 7, 8, 0xff, 0x03ffff07, 0x04000001, UINT32_MAX};
	static const int64_t moves[] = {0,
					1,
					-1,
					4,
					8,
					-8,
					0xf8,
					0x100,
					0x1ff8,
					0x1fff,
					0x2000,
					-0x1ff8,
					-0x2000,
					-0x2001,
					-0x2008,
					-0x1008,
					INT64_C(1) << 32};
	static const uint64_t steps[] = {0, 254, 255, 256, 0xffff, 1 << 24, UINT64_MAX};

	for (size_t w = 0; w < LUGE_COUNT_OF(words); w++) {
		for (size_t m = 0; m < LUGE_COUNT_OF(moves); m++) {
			for (size_t s = 0; s < LUGE_COUNT_OF(steps); s++)
				try_in_every_lane(words[w], moves[m], steps[s]);
		}
	}
	for (unsigned bit = 0; bit < LUGE_TICKS_BITS; bit++) {
		try_in_every_lane(LUGE_SLOT_EXIT, 0, UINT64_C(1) << bit);
		try_in_every_lane(LUGE_SLOT_EXIT, INT64_C(1) << bit, 1);
		try_in_every_lane(LUGE_SLOT_EXIT | UINT32_C(1) << bit % 32, 0, 1);
	}
}

TEST(a_cut_input_or_a_wrong_count_is_refused)
{
	size_t bytes;

	random_trace_generate(&trace, 1);
	bytes = round_trip(trace.slots, 600, 600);
	for (size_t kept = 0; kept < bytes; kept++)
		assert_int_equal(unpack(kept, 600), -EBADMSG);
	assert_int_equal(unpack(bytes, 599), -EBADMSG);
	assert_int_equal(unpack(bytes, 601), -EBADMSG);
	assert_int_equal(unpack(bytes, SIZE_MAX / 4 + 601), -EBADMSG);
}

TEST(a_block_comes_back_only_where_it_fits)
{
	for (uint64_t seed = 0, size = sizeof(unpacked); size; size -= 1 + size / 9) {
		uint64_t alphabet = 1 + random_below(&seed, 256);
		struct luge_input input = {.data = packed}, again;
		size_t bytes;

		for (size_t i = 0; i < size; i++)
			reference[i] = (uint8_t)random_below(&seed, alphabet);
		input.size = (size_t)(luge_packer_block(packer, packed, reference, size) - packed);
		assert_true(input.size <= LUGE_BLOCK_BOUND(size));
		again = input;
		assert_int_equal(luge_unpacker_block(unpacker, &again, unpacked, size - 1, &bytes),
				 -EBADMSG);
		assert_int_equal(luge_unpacker_block(unpacker, &input, unpacked, size, &bytes), 0);
		assert_int_equal(bytes, size);
		assert_int_equal(input.size, 0);
		assert_memory_equal(unpacked, reference, size);
	}
}

TEST(many_names_take_the_faster_codec)
{
	const size_t many = 256 << 10;

	for (size_t size = many - 1; size <= many; size++) {
		struct luge_input input = {.data = packed};
		size_t bytes;

		for (size_t i = 0; i < size; i++)
			reference[i] = (uint8_t)(i % 251);
		input.size = (size_t)(luge_packer_block(packer, packed, reference, size) - packed);
		assert_int_equal(packed[0], size < many ? LUGE_CODEC_ZSTD : LUGE_CODEC_LZ4);
		assert_int_equal(luge_unpacker_block(unpacker, &input, unpacked, size, &bytes), 0);
		assert_int_equal(bytes, size);
		assert_memory_equal(unpacked, reference, size);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(realistic_slots_come_back_however_they_are_split),
		cmocka_unit_test(steps_of_zero_take_no_room_and_come_back_at_any_density),
		cmocka_unit_test(a_sparse_block_is_refused_if_it_is_cut_or_runs_past_its_size),
		cmocka_unit_test(a_full_chunk_of_arbitrary_slots_comes_back),
		cmocka_unit_test(every_boundary_of_the_short_forms_comes_back),
		cmocka_unit_test(a_cut_input_or_a_wrong_count_is_refused),
		cmocka_unit_test(a_block_comes_back_only_where_it_fits),
		cmocka_unit_test(many_names_take_the_faster_codec),
	};
	void *memory = malloc(luge_packer_bytes());
	int failures = 1;

	unpacker = luge_unpacker_create();
	if (memory && unpacker) {
		packer = luge_packer_init(memory);
		failures = cmocka_run_group_tests(tests, NULL, NULL);
	}
	luge_unpacker_destroy(unpacker);
	free(memory);
	return failures;
}
