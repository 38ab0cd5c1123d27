#include "calls/profiler.h"

#include <errno.h>

#include "calls/journal.h"
#include "checked_allocator.h"
#include "random.h"
#include "random_trace.h"
#include "unit.h"

enum {
	SEEDS = RANDOM_SEEDS(150),
};

struct fixture {
	struct luge_calls calls;
	struct luge_profiler profiler;
};

static struct random_trace trace;
static struct checked_allocator memory;

static void open_fixture(struct fixture *fixture, uint64_t max_paths)
{
	fixture->calls = (struct luge_calls){0};
	assert_int_equal(luge_profiler_init(&fixture->profiler, &fixture->calls, &memory.allocator,
					    max_paths),
			 0);
}

static void close_fixture(struct fixture *fixture)
{
	luge_profiler_release(&fixture->profiler);
	luge_calls_release(&fixture->calls);
}

static void finish(struct fixture *fixture, size_t from)
{
	struct luge_profiler *profiler = &fixture->profiler;

	assert_int_equal(luge_profiler_feed(profiler, trace.slots + from, trace.count - from), 0);
	assert_int_equal(luge_profiler_end_thread(profiler, profiler->progress.last_ticks), 0);
}

static void profile_whole(struct fixture *fixture, uint64_t max_paths)
{
	open_fixture(fixture, max_paths);
	assert_int_equal(luge_profiler_begin_thread(&fixture->profiler, 1), 0);
	finish(fixture, 0);
}

static void assert_same_profile(const struct luge_profile *a, const struct luge_profile *b)
{
	struct luge_bucket bucket;

	assert_int_equal(a->event_count, b->event_count);
	assert_int_equal(a->paused_ticks, b->paused_ticks);
	assert_int_equal(a->path_count, b->path_count);
	assert_int_equal(a->histograms.count, b->histograms.count);
	for (size_t i = LUGE_PATH_FIRST; i < a->path_count; i++) {
		assert_int_equal(a->paths[i].parent, b->paths[i].parent);
		assert_int_equal(a->paths[i].function, b->paths[i].function);
		assert_int_equal(a->paths[i].marks, b->paths[i].marks);
		assert_int_equal(a->paths[i].calls, b->paths[i].calls);
		assert_int_equal(a->paths[i].total_ticks, b->paths[i].total_ticks);
		assert_int_equal(a->paths[i].min_ticks, b->paths[i].min_ticks);
		assert_int_equal(a->paths[i].max_ticks, b->paths[i].max_ticks);
	}
	for (size_t cursor = 0; luge_histograms_next(&a->histograms, &cursor, &bucket);) {
		uint32_t index = luge_histograms_probe(
			&b->histograms, luge_histograms_key(bucket.function, bucket.number));

		assert_int_equal(bucket.count, b->histograms.cells[index] & LUGE_BUCKET_COUNT_MASK);
	}
}

/* Profiles the first slots piece by piece, as the agent does. Returns how many. */
static size_t write_journal(struct luge_bytes *journal, uint64_t max_paths, uint64_t random)
{
	size_t end = (size_t)random_below(&random, trace.count);
	struct fixture writer;

	open_fixture(&writer, max_paths);
	assert_int_equal(luge_profiler_begin_thread(&writer.profiler, 1), 0);
	for (size_t done = 0, count; done <= end; done += count + !count) {
		bool whole = !done || !random_below(&random, 8);

		count = 1 + (size_t)random_below(&random, 500);
		count = LUGE_MIN(count, end - done);
		assert_int_equal(luge_profiler_feed(&writer.profiler, trace.slots + done, count),
				 0);
		journal->size = whole ? 0 : journal->size;
		luge_journal_write(&writer.profiler, whole, journal);
	}
	close_fixture(&writer);
	return end;
}

static void a_reader_goes_on_from_any_entry_as_the_writer_would_have(void **state)
{
	(void)state;
	checked_allocator_init(&memory);
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct luge_bytes journal = {.allocator = &memory.allocator};
		uint64_t max_paths = seed % 3 ? 100000 : 20;
		struct fixture whole, reader;
		size_t fed;

		random_trace_generate(&trace, seed);
		profile_whole(&whole, max_paths);
		fed = write_journal(&journal, max_paths, seed);
		open_fixture(&reader, 1);
		assert_int_equal(luge_journal_read(&reader.profiler, journal.data, journal.size),
				 0);
		assert_int_equal(reader.profiler.progress.sequence, fed);
		finish(&reader, fed);
		assert_same_profile(&whole.profiler.profile, &reader.profiler.profile);
		close_fixture(&whole);
		close_fixture(&reader);
		luge_bytes_release(&journal);
	}
	assert_int_equal(memory.live_bytes, 0);
}

static void every_call_is_counted_whatever_the_limit(void **state)
{
	(void)state;
	checked_allocator_init(&memory);
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		uint64_t entries = 0, calls = 0, inner_paths = 0;
		const struct luge_profile *profile;
		struct fixture fixture;

		random_trace_generate(&trace, seed);
		profile_whole(&fixture, seed);
		profile = &fixture.profiler.profile;
		for (size_t i = 0; i < trace.count; i++)
			entries += luge_slot_kind(&trace.slots[i]) == LUGE_SLOT_ENTRY;
		for (size_t i = LUGE_PATH_FIRST; i < profile->path_count; i++) {
			calls += profile->paths[i].calls;
			inner_paths += profile->paths[i].parent >= LUGE_PATH_FIRST;
		}
		assert_int_equal(calls, entries);
		assert_true(inner_paths <= seed);
		close_fixture(&fixture);
	}
}

/* Only an entry begins the fast path, so entries go straight to the general step. */
static void profile_by_steps(struct fixture *fixture, uint64_t max_paths)
{
	open_fixture(fixture, max_paths);
	assert_int_equal(luge_profiler_begin_thread(&fixture->profiler, 1), 0);
	for (size_t i = 0; i < trace.count; i++) {
		struct luge_profiler *profiler = &fixture->profiler;
		const struct luge_slot *slot = &trace.slots[i];

		if (luge_slot_kind(slot) == LUGE_SLOT_ENTRY && profiler->progress.last_ticks) {
			assert_int_equal(luge_calls_step(&fixture->calls, slot), 0);
			profiler->profile.event_count++;
		} else {
			assert_int_equal(luge_profiler_feed(profiler, slot, 1), 0);
		}
	}
	finish(fixture, trace.count);
}

/* Gives events the time of a sample, and so a time that steps back after each other slot. */
static void sample_times(size_t period)
{
	uint64_t sample = 0;

	for (size_t i = 0; i < trace.count; i++) {
		struct luge_slot *slot = &trace.slots[i];

		if (!luge_slot_is_event(luge_slot_kind(slot)))
			continue;
		sample = sample && i % period ? sample : luge_slot_ticks(slot);
		*slot = luge_slot_make((uint32_t)slot->tag, luge_slot_sp(slot), sample);
	}
}

static void plain_calls_add_up_as_single_steps_do(void **state)
{
	(void)state;
	checked_allocator_init(&memory);
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		uint64_t max_paths = seed % 3 ? 100000 : 20;
		struct fixture at_once, by_steps;

		random_trace_generate(&trace, seed);
		if (seed % 2)
			sample_times((size_t)seed);
		if (seed % 5 == 0)
			random_trace_garble(&trace, seed, 20);
		profile_whole(&at_once, max_paths);
		profile_by_steps(&by_steps, max_paths);
		assert_same_profile(&by_steps.profiler.profile, &at_once.profiler.profile);
		close_fixture(&at_once);
		close_fixture(&by_steps);
	}
}

static void many_deep_calls_of_no_duration_are_all_counted(void **state)
{
	enum {
		DEPTH = 300,
		CALLS = 70000
	};
	static struct luge_slot slots[2 * (DEPTH + CALLS)];
	struct luge_slot *slot = slots;
	const struct luge_path *leaf;
	struct fixture fixture;

	(void)state;
	checked_allocator_init(&memory);
	for (unsigned i = 0; i < DEPTH; i++)
		*slot++ = luge_slot_make(luge_slot_word(LUGE_SLOT_ENTRY, 1), 0x9000 - 16 * i, 1);
	for (unsigned i = 0; i < 2 * CALLS; i++)
		*slot++ = luge_slot_make(
			luge_slot_word(i % 2 ? LUGE_SLOT_EXIT : LUGE_SLOT_ENTRY, 2), 0x2000, 1);
	for (unsigned i = DEPTH; i--;)
		*slot++ = luge_slot_make(luge_slot_word(LUGE_SLOT_EXIT, 1), 0x9000 - 16 * i, 8);
	trace.slots[0] = luge_slot_make_stack(LUGE_STACK_THREAD, 0x1000, 0x10000);
	open_fixture(&fixture, 1000);
	assert_int_equal(luge_profiler_begin_thread(&fixture.profiler, 1), 0);
	assert_int_equal(luge_profiler_feed(&fixture.profiler, trace.slots, 1), 0);
	assert_int_equal(luge_profiler_feed(&fixture.profiler, slots, LUGE_COUNT_OF(slots)), 0);
	assert_int_equal(fixture.profiler.profile.path_count, LUGE_PATH_FIRST + DEPTH + 1);
	leaf = &fixture.profiler.profile.paths[LUGE_PATH_FIRST + DEPTH];
	assert_int_equal(leaf->calls, CALLS);
	assert_int_equal(leaf->min_ticks | leaf->max_ticks, 0);
	for (const struct luge_path *path = leaf - DEPTH; path < leaf; path++)
		assert_int_equal(path->total_ticks, 7);
	close_fixture(&fixture);
}

static void a_changed_byte_is_damage(void **state)
{
	struct luge_bytes journal = {.allocator = checked_allocator_init(&memory)};

	(void)state;
	random_trace_generate(&trace, 1);
	write_journal(&journal, 100, 1);
	for (size_t i = 0; i < journal.size; i += 37) {
		struct fixture reader;

		open_fixture(&reader, 1);
		journal.data[i] ^= 1;
		assert_int_equal(luge_journal_read(&reader.profiler, journal.data, journal.size),
				 -EBADMSG);
		journal.data[i] ^= 1;
		close_fixture(&reader);
	}
	luge_bytes_release(&journal);
	assert_int_equal(memory.live_bytes, 0);
}

static void garbled_slots_and_lack_of_memory_do_no_harm(void **state)
{
	size_t failures = 0;

	(void)state;
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct fixture fixture;

		checked_allocator_init(&memory);
		random_trace_generate(&trace, seed);
		random_trace_garble(&trace, seed, 20);
		open_fixture(&fixture, 1000);
		assert_int_equal(luge_profiler_begin_thread(&fixture.profiler, 1), 0);
		memory.allocations_left = (size_t)seed;
		failures +=
			luge_profiler_feed(&fixture.profiler, trace.slots, trace.count) == -ENOMEM;
		close_fixture(&fixture);
		assert_int_equal(memory.live_bytes, 0);
	}
	assert_true(failures > 10);
}

static void a_bucket_holds_its_middle_and_is_near_its_values(void **state)
{
	uint64_t random = 1;

	(void)state;
	for (uint32_t bucket = 0; bucket < LUGE_HISTOGRAM_BUCKETS; bucket++)
		assert_int_equal(luge_histogram_bucket(luge_histogram_middle(bucket)), bucket);
	for (unsigned i = 0; i < 10000; i++) {
		uint64_t value = random_below(&random, UINT64_MAX) >> i % 64;
		uint64_t middle = luge_histogram_middle(luge_histogram_bucket(value));

		assert_true(LUGE_MAX(value, middle) - LUGE_MIN(value, middle) <= value / 128);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_reader_goes_on_from_any_entry_as_the_writer_would_have),
		cmocka_unit_test(every_call_is_counted_whatever_the_limit),
		cmocka_unit_test(plain_calls_add_up_as_single_steps_do),
		cmocka_unit_test(many_deep_calls_of_no_duration_are_all_counted),
		cmocka_unit_test(a_changed_byte_is_damage),
		cmocka_unit_test(garbled_slots_and_lack_of_memory_do_no_harm),
		cmocka_unit_test(a_bucket_holds_its_middle_and_is_near_its_values),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
