/* On random recordings and selections, analyses agree with a plain walk however they are read. */
#include "lib/reader/read.h"
#include "random.h"
#include "random_recording.h"
#include "results.h"
#include "trace_writer.h"
#include "unit.h"

enum {
	SEEDS = RANDOM_SEEDS(60),
	SEED_WITH_SLOW_CALL_AFTER_GAP = 325,
	SLOTS_MIN = 500,
	SLOTS_MAX = 3000,
};

static const struct luge_reading ways[] = {
	{.jobs = 1, .min_part_slots = NO_PARTS},
	{.jobs = 1, .min_part_slots = 1},
	{.jobs = 3, .min_part_slots = 1},
};

struct example {
	struct random_recording shape;
	FILE *file;
	struct luge_recording recording;
	struct luge_selection selection;
};

static void select_at_random(struct luge_selection *selection, uint64_t duration_ns, uint64_t *seed)
{
	if (!random_below(seed, 3))
		selection->from_ns = random_below(seed, duration_ns / 2);
	if (!random_below(seed, 3))
		selection->to_ns = duration_ns / 2 + random_below(seed, duration_ns / 2);
	if (!random_below(seed, 4))
		selection->min_ns = random_below(seed, 20000);
	if (!random_below(seed, 4))
		selection->max_depth = 1 + random_below(seed, 30);
	if (!random_below(seed, 4))
		assert_false(
			luge_name_filter_add_list(&selection->functions, LUGE_FILTER_SKIP, "a,d"));
	if (!random_below(seed, 4))
		assert_false(
			luge_name_filter_add_list(&selection->inside, LUGE_FILTER_ONLY, "i,h"));
}

static void select_waits_at_random(struct luge_selection *selection, uint64_t *seed)
{
	selection->has_libcalls = random_below(seed, 2);
	if (!random_below(seed, 3))
		selection->time = random_below(seed, 2) ? LUGE_TIME_CPU : LUGE_TIME_OFF_CPU;
}

static void open_example(struct example *example, uint64_t seed)
{
	example->shape.has_waits = seed % 5;
	example->shape.thread_count = 1 + (unsigned)(seed % RANDOM_RECORDING_THREADS_MAX);
	example->shape.slot_count = SLOTS_MIN + (size_t)random_below(&seed, SLOTS_MAX - SLOTS_MIN);
	example->shape.has_coroutines = !random_below(&seed, 5);
	example->shape.has_gaps = !random_below(&seed, 4);
	example->shape.has_off_periods = !random_below(&seed, 4);
	example->shape.has_libcalls = example->shape.has_waits && !random_below(&seed, 3);
	example->file = random_recording_write(&example->shape, random_next(&seed));
	load_files(&example->recording, &example->file, 1);
	assert_false(example->recording.traces.items->is_damaged && !example->shape.has_gaps);
	luge_selection_init(&example->selection);
	if (random_below(&seed, 4))
		select_at_random(&example->selection, example->recording.traces.items->duration_ns,
				 &seed);
	if (example->shape.has_waits)
		select_waits_at_random(&example->selection, &seed);
}

static void close_example(struct example *example)
{
	luge_selection_release(&example->selection);
	luge_recording_release(&example->recording);
	fclose(example->file);
}

static struct luge_reading reading_of(struct example *example, size_t way)
{
	struct luge_reading reading = ways[way];

	reading.recording = &example->recording;
	reading.selection = &example->selection;
	return reading;
}

/* Each way has a recording of its own, so that the numbers of the functions are compared too. */
static void check_way(uint64_t seed, size_t way, struct results in_no_parts[SUBJECT_COUNT])
{
	static struct results walked[SUBJECT_COUNT], in_parts;
	struct example example;
	struct luge_reading reading;
	char what[64];

	open_example(&example, seed);
	reading = reading_of(&example, way);
	if (!way)
		results_of_walk(walked, &reading);
	for (unsigned subject = 0; subject < SUBJECT_COUNT; subject++) {
		struct results *results = way ? &in_parts : &in_no_parts[subject];

		/* The slowest calls are always found by wall time. */
		if (subject == SUBJECT_SLOWEST && example.selection.time != LUGE_TIME_WALL)
			continue;
		snprintf(what, sizeof(what), "seed %llu, way %zu, subject %u",
			 (unsigned long long)seed, way, subject);
		assert_int_equal(results_of_analysis(results, &reading, subject), 0);
		assert_same_facts(&results->basics, &walked[subject].basics, what);
		assert_same_facts(&results->details, &in_no_parts[subject].details, what);
	}
	luge_findings_release(&reading.findings);
	close_example(&example);
}

static void check_seed(uint64_t seed)
{
	static struct results in_no_parts[SUBJECT_COUNT];

	for (size_t way = 0; way < LUGE_COUNT_OF(ways); way++)
		check_way(seed, way, in_no_parts);
}

TEST(analyses_agree_with_a_walk_in_any_parts_and_jobs)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++)
		check_seed(seed);
	check_seed(SEED_WITH_SLOW_CALL_AFTER_GAP);
}

struct counter {
	struct luge_analysis analysis;
	uint64_t calls;
	uint64_t merged_calls;
	uint64_t inherited_calls;
};

static struct counter *counter_of(struct luge_analysis *analysis)
{
	return LUGE_CONTAINER_OF(analysis, struct counter, analysis);
}

static int count(struct luge_analysis *analysis, struct luge_batch batch)
{
	for (const struct luge_item *item = batch.items; item < batch.items + batch.count; item++) {
		counter_of(analysis)->calls += item->kind == LUGE_ITEM_LEAVE;
		counter_of(analysis)->inherited_calls +=
			item->kind == LUGE_ITEM_ENTER && item->enter.is_inherited;
	}
	return 0;
}

static int merge(struct luge_analysis *whole, struct luge_analysis *fork, const uint32_t *functions)
{
	(void)functions;
	counter_of(whole)->merged_calls += counter_of(fork)->calls;
	counter_of(whole)->inherited_calls += counter_of(fork)->inherited_calls;
	return 0;
}

/* Otherwise the test above would compare the main reader with itself. */
TEST(tiny_parts_are_joined_and_have_most_of_the_calls)
{
	static const struct luge_analysis_ops ops = {
		.add = count, .fork_bytes = sizeof(struct counter), .merge = merge};
	struct counter counters[LUGE_COUNT_OF(ways)] = {0};

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct example example;

		open_example(&example, seed);
		for (size_t way = 0; way < LUGE_COUNT_OF(ways); way++) {
			struct luge_reading reading = reading_of(&example, way);

			counters[way].analysis.ops = &ops;
			assert_false(luge_read(&reading, &(struct luge_query){.has_enters = true},
					       NULL, &counters[way].analysis));
			luge_findings_release(&reading.findings);
		}
		close_example(&example);
	}
	assert_int_equal(counters[0].merged_calls, 0);
	for (size_t way = 1; way < LUGE_COUNT_OF(ways); way++) {
		assert_int_equal(counters[way].calls + counters[way].merged_calls,
				 counters[0].calls);
		assert_in_range(counters[way].merged_calls, counters[0].calls / 2, UINT64_MAX);
		assert_true(counters[way].inherited_calls > 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(analyses_agree_with_a_walk_in_any_parts_and_jobs),
		cmocka_unit_test(tiny_parts_are_joined_and_have_most_of_the_calls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
