#include "base/bytes.h"

#include "checked_allocator.h"
#include "unit.h"

static struct checked_allocator memory;

TEST(growth_keeps_the_content)
{
	struct luge_bytes bytes = {.allocator = checked_allocator_init(&memory)};

	for (unsigned i = 0; i < 5000; i++)
		luge_bytes_put(&bytes, &(uint8_t){(uint8_t)i}, 1);
	assert_int_equal(bytes.size, 5000);
	for (unsigned i = 0; i < 5000; i++)
		assert_int_equal(bytes.data[i], (uint8_t)i);
	luge_bytes_release(&bytes);
	assert_int_equal(memory.live_bytes, 0);
}

TEST(extending_by_nothing_is_no_failure)
{
	struct luge_bytes bytes = {.allocator = checked_allocator_init(&memory)};

	assert_non_null(luge_bytes_extend(&bytes, 0));
	assert_int_equal(bytes.size, 0);
	luge_bytes_release(&bytes);
}

TEST(running_out_of_memory_is_sticky_until_release)
{
	struct luge_bytes bytes = {.allocator = checked_allocator_init(&memory)};

	luge_bytes_put_text(&bytes, "ab");
	memory.allocations_left = 0;
	assert_null(luge_bytes_extend(&bytes, 1000));
	memory.allocations_left = SIZE_MAX;
	luge_bytes_put_text(&bytes, "c");
	assert_true(bytes.failed);
	assert_int_equal(bytes.size, 3);
	assert_memory_equal(bytes.data, "ab", 3);

	luge_bytes_release(&bytes);
	luge_bytes_put_text(&bytes, "c");
	assert_false(bytes.failed);
	assert_int_equal(bytes.size, 2);
	luge_bytes_release(&bytes);
}

TEST(varints_put_the_low_bits_first)
{
	uint8_t encoded[LUGE_VARINT_MAX_BYTES];

	assert_ptr_equal(luge_varint_write(encoded, 300), encoded + 2);
	assert_memory_equal(encoded, "\xac\x02", 2);
	assert_ptr_equal(luge_varint_write(encoded, UINT64_MAX), encoded + sizeof(encoded));
}

TEST(varints_of_every_width_come_back)
{
	struct luge_bytes bytes = {.allocator = checked_allocator_init(&memory)};
	struct luge_input input;

	for (unsigned bit = 0; bit < 64; bit++) {
		luge_bytes_put_varint(&bytes, UINT64_C(1) << bit);
		luge_bytes_put_varint(&bytes, UINT64_MAX >> bit);
	}
	input = (struct luge_input){.data = bytes.data, .size = bytes.size};
	for (unsigned bit = 0; bit < 64; bit++) {
		assert_int_equal(luge_input_varint(&input), UINT64_C(1) << bit);
		assert_int_equal(luge_input_varint(&input), UINT64_MAX >> bit);
	}
	assert_false(input.failed);
	assert_int_equal(input.size, 0);
	luge_bytes_release(&bytes);
}

TEST(a_cut_or_overlong_varint_fails)
{
	uint8_t data[LUGE_VARINT_MAX_BYTES + 1] = {0};

	memset(data, 0x81, LUGE_VARINT_MAX_BYTES);
	for (size_t size = 0; size <= sizeof(data); size++) {
		struct luge_input input = {.data = data, .size = size};

		assert_int_equal(luge_input_varint(&input), 0);
		assert_true(input.failed);
	}
}

TEST(reading_past_the_end_is_sticky_and_gives_zeros)
{
	struct luge_input input = {.data = (const uint8_t *)"abcde", .size = 5};
	char out[4];

	luge_input_copy(&input, out, sizeof(out));
	assert_memory_equal(out, "abcd", sizeof(out));
	luge_input_copy(&input, out, sizeof(out));
	assert_memory_equal(out, "\0\0\0", sizeof(out));
	assert_true(input.failed);
	assert_null(luge_input_take(&input, 1));
}

TEST(a_text_needs_its_terminator)
{
	struct luge_input input = {.data = (const uint8_t *)"one\0two", .size = 7};

	assert_string_equal(luge_input_text(&input), "one");
	assert_false(input.failed);
	assert_string_equal(luge_input_text(&input), "");
	assert_true(input.failed);
}

TEST(the_hash_is_fnv_1a_and_follows_its_seed)
{
	assert_int_equal(luge_hash_bytes(0, "a", 1), UINT64_C(0xaf63dc4c8601ec8c));
	assert_int_equal(luge_hash_bytes(0, "foobar", 6), UINT64_C(0x85944171f73967e8));
	assert_int_not_equal(luge_hash_bytes(1, "a", 1), luge_hash_bytes(2, "a", 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(growth_keeps_the_content),
		cmocka_unit_test(extending_by_nothing_is_no_failure),
		cmocka_unit_test(running_out_of_memory_is_sticky_until_release),
		cmocka_unit_test(varints_put_the_low_bits_first),
		cmocka_unit_test(varints_of_every_width_come_back),
		cmocka_unit_test(a_cut_or_overlong_varint_fails),
		cmocka_unit_test(reading_past_the_end_is_sticky_and_gives_zeros),
		cmocka_unit_test(a_text_needs_its_terminator),
		cmocka_unit_test(the_hash_is_fnv_1a_and_follows_its_seed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
