#include "base/map.h"

#include "checked_allocator.h"
#include "unit.h"

static struct checked_allocator memory;

static void put(struct luge_map *map, uint64_t key, uint32_t value)
{
	uint32_t *place = luge_map_insert(map, key);

	assert_non_null(place);
	*place = value;
}

static void assert_holds(const struct luge_map *map, uint64_t key, uint32_t value)
{
	const uint32_t *place = luge_map_find(map, key);

	assert_non_null(place);
	assert_int_equal(*place, value);
}

TEST(a_key_is_added_once_with_the_value_zero)
{
	struct luge_map map = {.allocator = checked_allocator_init(&memory)};

	assert_null(luge_map_find(&map, 7));
	assert_non_null(luge_map_insert(&map, 7));
	assert_holds(&map, 7, 0);
	put(&map, 7, 70);
	assert_non_null(luge_map_insert(&map, 7));
	assert_holds(&map, 7, 70);
	assert_int_equal(map.count, 1);
	luge_map_release(&map);
}

TEST(no_key_is_reserved)
{
	struct luge_map map = {.allocator = checked_allocator_init(&memory)};

	put(&map, UINT64_MAX, 1);
	assert_null(luge_map_find(&map, 0));
	put(&map, 0, 2);
	assert_holds(&map, UINT64_MAX, 1);
	assert_holds(&map, 0, 2);
	luge_map_release(&map);
}

TEST(growth_keeps_every_key)
{
	struct luge_map map = {.allocator = checked_allocator_init(&memory)};

	for (uint32_t i = 0; i < 20000; i++)
		put(&map, (uint64_t)i << 32, i);
	for (uint32_t i = 0; i < 20000; i++) {
		assert_holds(&map, (uint64_t)i << 32, i);
		assert_null(luge_map_find(&map, (uint64_t)i << 32 | 1));
	}
	assert_int_equal(map.count, 20000);
	luge_map_release(&map);
	assert_int_equal(memory.live_bytes, 0);
}

TEST(failed_growth_loses_nothing)
{
	struct luge_map map = {.allocator = checked_allocator_init(&memory)};
	uint32_t count = 0;

	memory.allocations_left = 2;
	while (luge_map_insert(&map, count)) {
		put(&map, count, count + 1);
		count++;
	}
	assert_true(count > 0);
	assert_int_equal(map.count, count);
	for (uint32_t i = 0; i < count; i++)
		assert_holds(&map, i, i + 1);
	assert_null(luge_map_find(&map, count));
	luge_map_release(&map);
}

TEST(a_released_map_is_empty_and_usable)
{
	struct luge_map map = {.allocator = checked_allocator_init(&memory)};

	put(&map, 1, 10);
	luge_map_release(&map);
	put(&map, 2, 20);
	assert_null(luge_map_find(&map, 1));
	assert_holds(&map, 2, 20);
	luge_map_release(&map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_key_is_added_once_with_the_value_zero),
		cmocka_unit_test(no_key_is_reserved),
		cmocka_unit_test(growth_keeps_every_key),
		cmocka_unit_test(failed_growth_loses_nothing),
		cmocka_unit_test(a_released_map_is_empty_and_usable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
