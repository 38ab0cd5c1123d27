/* Reading reports a lack of memory, wherever that comes. A sanitizer's build finds any leak. */
#include "failing_allocation.h"
#include "random_recording.h"
#include "results.h"
#include "trace_writer.h"
#include "unit.h"

/* Returns whether the analysis got as far as that allocation. */
static bool analyse_failing(FILE *file, uint64_t part_slots, enum subject subject,
			    size_t allocation, struct results *results, int *error)
{
	struct luge_recording recording;
	struct luge_selection selection;
	struct luge_reading reading = {&recording, &selection, .min_part_slots = part_slots};
	bool has_failed;

	load_files(&recording, &file, 1);
	luge_selection_init(&selection);
	results_clear(results);
	fail_allocation(allocation);
	*error = results_of_analysis(results, &reading, subject);
	has_failed = stop_failing_allocation();
	luge_findings_release(&reading.findings);
	luge_selection_release(&selection);
	luge_recording_release(&recording);
	return has_failed;
}

struct outcomes {
	size_t errors;
	size_t recoveries;
};

/* Memory that only saves time, as a part's does, may be missing. The results must not show it. */
static void fail_each(FILE *file, uint64_t part_slots, enum subject subject,
		      struct outcomes *outcomes)
{
	static struct results expected, results;
	char what[64];
	int error;

	assert_false(analyse_failing(file, part_slots, subject, SIZE_MAX, &expected, &error));
	assert_int_equal(error, 0);
	for (size_t allocation = 0;
	     analyse_failing(file, part_slots, subject, allocation, &results, &error);
	     allocation++) {
		snprintf(what, sizeof(what), "subject %d, allocation %zu", subject, allocation);
		outcomes->errors += error == -ENOMEM;
		if (error == -ENOMEM)
			continue;
		assert_that(!error, "%s gives %d", what, error);
		assert_same_facts(&results.basics, &expected.basics, what);
		assert_same_facts(&results.details, &expected.details, what);
		outcomes->recoveries++;
	}
}

static void check(struct random_recording shape, uint64_t part_slots)
{
	FILE *file = random_recording_write(&shape, 1);
	struct outcomes outcomes = {0};

	for (unsigned subject = 0; subject < SUBJECT_COUNT; subject++)
		fail_each(file, part_slots, subject, &outcomes);
	fclose(file);
	assert_true(outcomes.errors > 0);
	/* Most allocations are those of parts, if there are any. */
	assert_int_equal(outcomes.recoveries > outcomes.errors, part_slots != NO_PARTS);
}

TEST(any_allocation_may_fail)
{
	check((struct random_recording){2, 150, .has_gaps = true, .has_off_periods = true},
	      NO_PARTS);
}

TEST(any_allocation_may_fail_among_coroutines)
{
	check((struct random_recording){2, 150, .has_coroutines = true}, NO_PARTS);
}

TEST(any_allocation_may_fail_in_a_part)
{
	check((struct random_recording){.thread_count = 1, .slot_count = 200}, 40);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_allocation_may_fail),
		cmocka_unit_test(any_allocation_may_fail_among_coroutines),
		cmocka_unit_test(any_allocation_may_fail_in_a_part),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
