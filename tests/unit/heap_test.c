#include "os/heap.h"

#include <stdalign.h>
#include <sys/mman.h>

#include "unit.h"

/* On both sides of the smallest class, of a page, and of the largest class. */
static const size_t sizes[] = {1, 16, 17, 100, 4096, 4097, 16384, 16385, 20000, 300000};

static struct luge_heap heap;

static void assert_filled(const uint8_t *block, size_t bytes, uint8_t value)
{
	for (size_t i = 0; i < bytes; i++)
		assert_that(block[i] == value, "byte %zu of %zu is %u, not %u", i, bytes, block[i],
			    value);
}

static uint8_t *allocate_filled(size_t bytes, uint8_t value)
{
	uint8_t *block = luge_allocate(&heap.allocator, bytes);

	assert_non_null(block);
	assert_filled(block, bytes, 0);
	return memset(block, value, bytes);
}

TEST(blocks_are_aligned_and_do_not_overlap)
{
	uint8_t *blocks[200];

	luge_heap_init(&heap);
	for (size_t i = 0; i < LUGE_COUNT_OF(blocks); i++) {
		blocks[i] = allocate_filled(sizes[i % LUGE_COUNT_OF(sizes)], (uint8_t)(i + 1));
		assert_int_equal((uintptr_t)blocks[i] % alignof(max_align_t), 0);
	}
	for (size_t i = 0; i < LUGE_COUNT_OF(blocks); i++)
		assert_filled(blocks[i], sizes[i % LUGE_COUNT_OF(sizes)], (uint8_t)(i + 1));
}

TEST(a_small_block_is_recycled_zeroed_within_its_class)
{
	struct luge_allocator *allocator = luge_heap_init(&heap);
	uint8_t *block = allocate_filled(100, 0xff);

	luge_release(allocator, block, 100);
	assert_ptr_not_equal(allocate_filled(129, 1), block);
	assert_ptr_equal(allocate_filled(128, 2), block);
	assert_ptr_not_equal(allocate_filled(128, 3), block);
}

TEST(a_large_block_goes_back_to_the_system)
{
	struct luge_allocator *allocator = luge_heap_init(&heap);
	uint8_t *block = allocate_filled(LUGE_MIB, 1);
	unsigned char is_resident;

	assert_int_equal(mincore(block, 1, &is_resident), 0);
	luge_release(allocator, block, LUGE_MIB);
	assert_int_equal(mincore(block, 1, &is_resident), -1);
}

TEST(resizing_keeps_the_content_and_zeroes_the_rest)
{
	struct luge_allocator *allocator = luge_heap_init(&heap);

	for (size_t from = 0; from < LUGE_COUNT_OF(sizes); from++) {
		for (size_t to = 0; to < LUGE_COUNT_OF(sizes); to++) {
			size_t kept = LUGE_MIN(sizes[from], sizes[to]);
			uint8_t *block = allocate_filled(sizes[from], 0xa5);

			block = allocator->resize(allocator, block, sizes[from], sizes[to]);
			assert_non_null(block);
			assert_filled(block, kept, 0xa5);
			assert_filled(block + kept, sizes[to] - kept, 0);
			luge_release(allocator, block, sizes[to]);
		}
	}
}

TEST(a_failed_resize_leaves_the_block)
{
	struct luge_allocator *allocator = luge_heap_init(&heap);

	for (size_t i = 0; i < LUGE_COUNT_OF(sizes); i++) {
		uint8_t *block = allocate_filled(sizes[i], 7);

		assert_null(allocator->resize(allocator, block, sizes[i], SIZE_MAX - LUGE_MIB));
		assert_filled(block, sizes[i], 7);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(blocks_are_aligned_and_do_not_overlap),
		cmocka_unit_test(a_small_block_is_recycled_zeroed_within_its_class),
		cmocka_unit_test(a_large_block_goes_back_to_the_system),
		cmocka_unit_test(resizing_keeps_the_content_and_zeroes_the_rest),
		cmocka_unit_test(a_failed_resize_leaves_the_block),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
