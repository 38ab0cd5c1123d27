#include "queue/queue.h"

#include <pthread.h>
#include <sched.h>

#include "random.h"
#include "unit.h"

enum {
	RING_SLOTS = LUGE_RING_MIN_BYTES / LUGE_SLOT_BYTES,
	BUFFER_SLOTS = RING_SLOTS / 4,
	TRANSFER_SLOTS = 100 * RING_SLOTS,
};

static struct luge_slot ring[RING_SLOTS];
static struct luge_ring_state ring_state;
static struct luge_queue queue;

static void start_afresh(void)
{
	ring_state = (struct luge_ring_state){0};
	queue = (struct luge_queue){.state = &ring_state,
				    .slots = ring,
				    .ring_bytes = sizeof(ring),
				    .buffer_bytes = (size_t)BUFFER_SLOTS * LUGE_SLOT_BYTES};
	luge_queue_restart(&queue, &(struct luge_thread_record){.serial = 1});
}

/* Fills the next slot, with its number as the time. Returns false if the ring is full. */
static bool put(uint64_t number)
{
	uint64_t position = luge_queue_next(&queue);

	if (position == queue.limit) {
		luge_queue_publish(&queue, position);
		if (!luge_queue_extend(&queue))
			return false;
	}
	*luge_queue_slot(&queue, position) = luge_slot_make(LUGE_SLOT_ENTRY, 0, number);
	return true;
}

static void *produce(void *unused)
{
	uint64_t seed = 1;

	for (uint64_t number = 0; number < TRANSFER_SLOTS; number++) {
		while (!put(number))
			sched_yield();
		if (!random_below(&seed, 40))
			luge_queue_publish(&queue, luge_queue_next(&queue));
	}
	luge_queue_publish(&queue, luge_queue_next(&queue));
	return unused;
}

TEST(a_consumer_thread_gets_every_slot_once_and_in_order)
{
	uint64_t taken = 0, wrong = 0;
	pthread_t producer;

	start_afresh();
	assert_int_equal(pthread_create(&producer, NULL, produce, NULL), 0);
	while (taken < TRANSFER_SLOTS) {
		size_t count;
		const struct luge_slot *slots = luge_queue_peek(&queue, &count);

		wrong += count > BUFFER_SLOTS;
		for (size_t i = 0; i < count; i++)
			wrong += luge_slot_is_empty(&slots[i]) ||
				 luge_slot_ticks(&slots[i]) != taken + i;
		taken += count;
		if (count)
			luge_queue_release(&queue, count, taken);
		else
			sched_yield();
	}
	assert_int_equal(pthread_join(producer, NULL), 0);
	assert_int_equal(wrong, 0);
	assert_int_equal(luge_queue_backlog_bytes(&queue), 0);
	assert_int_equal(ring_state.events_before, TRANSFER_SLOTS);
	assert_int_equal(ring_state.head - ring_state.first, TRANSFER_SLOTS * LUGE_SLOT_BYTES);
}

TEST(a_full_ring_takes_nothing_until_a_whole_buffer_is_free)
{
	start_afresh();
	for (uint64_t number = 0; number < RING_SLOTS; number++) {
		assert_int_equal(luge_queue_has_full_buffer(&queue), number > BUFFER_SLOTS);
		assert_true(put(number));
	}
	assert_false(put(RING_SLOTS));
	luge_queue_release(&queue, BUFFER_SLOTS - 1, 0);
	assert_false(put(RING_SLOTS));
	luge_queue_release(&queue, 1, 0);
	assert_true(put(RING_SLOTS));
}

TEST(a_new_owner_gets_an_empty_ring_and_new_positions)
{
	uint64_t old_limit;

	start_afresh();
	for (uint64_t number = 0; number < 100; number++)
		assert_true(put(number));
	old_limit = queue.limit;
	luge_queue_restart(&queue, &(struct luge_thread_record){.serial = 2});
	assert_true(queue.first > old_limit);
	assert_int_equal(ring_state.thread.serial, 2);
	assert_int_equal(luge_queue_backlog_bytes(&queue), 0);
	assert_true(luge_queue_extend(&queue));
	assert_int_equal(luge_queue_next(&queue), queue.first);
	for (uint64_t at = queue.first; at < ring_state.limit; at += LUGE_SLOT_BYTES)
		assert_int_equal(luge_queue_slot(&queue, at)->tag, at);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_consumer_thread_gets_every_slot_once_and_in_order),
		cmocka_unit_test(a_full_ring_takes_nothing_until_a_whole_buffer_is_free),
		cmocka_unit_test(a_new_owner_gets_an_empty_ring_and_new_positions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
