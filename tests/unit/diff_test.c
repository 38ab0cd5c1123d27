/* Runs are made up, with seeded noise. Function 0 calls all the others. */
#include "lib/analysis/diff.h"

#include <math.h>
#include <stdlib.h>

#include "random.h"
#include "unit.h"

enum {
	CALLER = 0,
	TARGET = 1,
	CALLS = 1000,
	RUNS = 5,
};

#define MS 1e6
#define FUNCTION_NS (10 * MS)

/* How a side differs from the plain one. Each is a fraction, and 0 for no difference. */
struct side_plan {
	double slowdown;   /* of everything */
	double unevenness; /* the deviation of that among functions */
	double preemption;
	double target_slowdown;
	double target_more_calls;
	double target_stall; /* in its first run only */
	double target_blocked;
};

struct plan {
	size_t functions;
	size_t runs[LUGE_SIDE_COUNT]; /* 0 for RUNS */
	double noise;                 /* of each function in each run */
	double run_noise;             /* of each run as a whole */
	double target_more_time;      /* than the other functions have */
	bool has_several_threads;
	bool allows_no_drift;
	uint64_t seed;
	struct side_plan old, new;
};

struct outcome {
	size_t failures;
	size_t first;
	struct luge_change target, caller;
	double shared_drift;
};

static double uniform(uint64_t *seed)
{
	return ((double)(random_next(seed) >> 11) + 1) / 0x1p53;
}

static double random_factor(uint64_t *seed, double deviation)
{
	double radius = sqrt(-2 * log(uniform(seed)));

	return exp(deviation * radius * cos(2 * M_PI * uniform(seed)));
}

static void add_time(struct luge_amount *amount, double running_ns, double blocked_ns,
		     double preemption)
{
	amount->running += (uint64_t)running_ns;
	amount->fixed += (uint64_t)blocked_ns;
	amount->value += (uint64_t)(running_ns * (1 + preemption)) + (uint64_t)blocked_ns;
}

static struct luge_run_figures make_run(struct plan *plan, const struct side_plan *side,
					const double *slowdowns, bool is_first)
{
	struct luge_run_figures run = {.has_several_threads = plan->has_several_threads};
	double pace = random_factor(&plan->seed, plan->run_noise);

	LUGE_RESERVE(&run.selected, plan->functions);
	run.selected.count = plan->functions;
	for (size_t i = 0; i < plan->functions; i++) {
		struct luge_amount *amounts = run.selected.items[i].amounts;
		double ns =
			FUNCTION_NS * pace * slowdowns[i] * random_factor(&plan->seed, plan->noise);
		double calls = i == CALLER ? 1 : CALLS, blocked_ns = 0;

		if (i == TARGET) {
			calls *= 1 + side->target_more_calls;
			ns *= (1 + plan->target_more_time) * (1 + side->target_slowdown) *
			      (1 + side->target_more_calls) * (1 + is_first * side->target_stall);
			blocked_ns = FUNCTION_NS * side->target_blocked;
		}
		run.selected.items[i].seen = true;
		amounts[LUGE_METRIC_CALLS].value = (uint64_t)calls;
		add_time(&amounts[LUGE_METRIC_SELF], ns, blocked_ns, side->preemption);
		if (i != CALLER)
			amounts[LUGE_METRIC_TOTAL] = amounts[LUGE_METRIC_SELF];
		add_time(&run.selected.items[CALLER].amounts[LUGE_METRIC_TOTAL], ns, blocked_ns,
			 side->preemption);
	}
	return run;
}

static struct luge_diff_side make_side(struct plan *plan, enum luge_side s)
{
	static const struct luge_recording exact;
	const struct side_plan *side_plan = s == LUGE_OLD ? &plan->old : &plan->new;
	double *slowdowns = luge_xcalloc(plan->functions, sizeof(*slowdowns));
	struct luge_diff_side side = {.recording = &exact};

	for (size_t i = 0; i < plan->functions; i++)
		slowdowns[i] = (1 + side_plan->slowdown) *
			       random_factor(&plan->seed, side_plan->unevenness);
	for (size_t run = 0; run < (plan->runs[s] ? plan->runs[s] : RUNS); run++)
		*LUGE_PUSH(&side.runs) = make_run(plan, side_plan, slowdowns, !run);
	free(slowdowns);
	return side;
}

static struct outcome compare(struct plan plan)
{
	const struct luge_growth_rule rule = {.metric = LUGE_METRIC_SELF,
					      .judges_total_too = true,
					      .has_limit = true,
					      .allowed_ppm = 100000,
					      .max_drift_ppm = plan.allows_no_drift ? 0 : 500000};
	struct luge_diff_side sides[LUGE_SIDE_COUNT];
	struct luge_recording catalog = {0};
	struct outcome outcome = {0};
	struct luge_diff diff;

	for (size_t i = 0; i < plan.functions; i++)
		*LUGE_PUSH(&catalog.functions) = (struct luge_named_function){
			.name = "f", .module = "app", .identity = luge_span_of("f")};
	sides[LUGE_OLD] = make_side(&plan, LUGE_OLD);
	sides[LUGE_NEW] = make_side(&plan, LUGE_NEW);
	diff = luge_diff(sides, &catalog, &rule);
	assert_int_equal(diff.changes.count, plan.functions);
	for (size_t i = diff.changes.count; i--;) {
		const struct luge_change *change = &diff.changes.items[i];

		outcome.first = (size_t)(change->function - catalog.functions.items);
		outcome.failures += change->has_failed;
		if (outcome.first <= TARGET)
			*(outcome.first == TARGET ? &outcome.target : &outcome.caller) = *change;
	}
	outcome.shared_drift = diff.drift.shared;
	luge_diff_release(&diff);
	luge_diff_side_release(&sides[LUGE_OLD]);
	luge_diff_side_release(&sides[LUGE_NEW]);
	free(catalog.functions.items);
	return outcome;
}

static bool is_caught(struct outcome outcome)
{
	return outcome.target.has_failed && outcome.first == TARGET;
}

TEST(noise_and_drift_rarely_fail_any_of_many_functions)
{
	static const size_t counts[] = {2, 4, 10, 200};
	const unsigned trials = RANDOM_SEEDS(400);

	for (size_t c = 0; c < LUGE_COUNT_OF(counts); c++) {
		unsigned alarms = 0;

		for (uint64_t seed = 0; seed < trials; seed++)
			alarms += !!compare((struct plan){.functions = counts[c],
							  .noise = 0.15,
							  .run_noise = 0.1,
							  .seed = seed,
							  .new.slowdown = 0.3})
					    .failures;
		assert_that(alarms * 20 <= trials, "%u alarms with %zu functions", alarms,
			    counts[c]);
	}
}

TEST(uneven_drift_is_allowed_for)
{
	const unsigned trials = RANDOM_SEEDS(400);
	unsigned alarms = 0;

	for (uint64_t seed = 0; seed < trials; seed++)
		alarms += !!compare((struct plan){.functions = 40,
						  .noise = 0.02,
						  .seed = seed,
						  .new = {.slowdown = 0.3, .unevenness = 0.08}})
				    .failures;
	assert_that(alarms * 20 <= trials, "%u alarms", alarms);
}

TEST(a_slowdown_of_half_is_caught_whichever_way_the_machine_drifts)
{
	for (uint64_t seed = 0; seed < RANDOM_SEEDS(200); seed++) {
		struct plan plan = {.functions = 40,
				    .noise = 0.05,
				    .run_noise = 0.15,
				    .target_more_time = 3,
				    .seed = seed,
				    .new.target_slowdown = 0.5};

		(seed % 2 ? &plan.old : &plan.new)->slowdown = 0.25;
		assert_that(is_caught(compare(plan)), "seed %u", (unsigned)seed);
	}
}

TEST(a_dominant_function_is_not_drift_and_comes_before_its_caller)
{
	for (size_t functions = 2; functions < 12; functions++) {
		struct outcome outcome = compare((struct plan){.functions = functions,
							       .noise = 0.02,
							       .target_more_time = 100,
							       .new.target_slowdown = 0.3});

		assert_true(is_caught(outcome) && outcome.caller.has_failed);
		assert_int_equal(outcome.target.cause, LUGE_CAUSE_TIME_PER_CALL);
		assert_int_equal(outcome.caller.cause, LUGE_CAUSE_CALLEES);
		assert_int_equal(outcome.caller.failed_metric, LUGE_METRIC_TOTAL);
	}
}

TEST(a_slowdown_of_everything_is_measured_and_fails_beyond_the_allowance)
{
	struct plan plan = {.functions = 20, .noise = 0.01, .new.slowdown = 0.4};
	struct outcome outcome = compare(plan);

	assert_int_equal(outcome.failures, 0);
	assert_true(fabs(outcome.shared_drift - 1.4) < 0.02);
	plan.allows_no_drift = true;
	assert_int_equal(compare(plan).failures, plan.functions);
	plan.allows_no_drift = false;
	plan.new.slowdown = 1;
	assert_int_equal(compare(plan).failures, plan.functions);
}

TEST(clear_growth_under_the_limit_passes)
{
	struct outcome outcome = compare((struct plan){.functions = 20,
						       .noise = 0.002,
						       .target_more_time = 9,
						       .new.target_slowdown = 0.08});

	assert_true(outcome.target.measures[LUGE_METRIC_SELF].net.is_clear);
	assert_int_equal(outcome.failures, 0);
	assert_int_equal(outcome.first, TARGET);
}

TEST(the_cause_tells_more_calls_from_slower_ones)
{
	struct plan plan = {.functions = 20, .noise = 0.01, .new.target_more_calls = 0.5};
	struct outcome outcome = compare(plan);

	assert_true(outcome.target.cause == LUGE_CAUSE_CALLS && outcome.target.is_growth);
	plan.new.target_slowdown = 0.5;
	assert_int_equal(compare(plan).target.cause, LUGE_CAUSE_BOTH);
	outcome = compare((struct plan){.functions = 20, .noise = 0.01, .old.target_slowdown = 1});
	assert_true(outcome.target.cause == LUGE_CAUSE_TIME_PER_CALL && !outcome.target.is_growth);
	assert_int_equal(outcome.failures, 0);
}

TEST(one_stall_neither_fails_nor_hides_a_slowdown)
{
	struct plan plan = {.functions = 20, .noise = 0.02, .new.target_stall = 9};

	assert_int_equal(compare(plan).failures, 0);
	plan.new = (struct side_plan){.target_slowdown = 0.5};
	plan.old.target_stall = 9;
	assert_true(is_caught(compare(plan)));
}

TEST(preemption_is_not_growth)
{
	struct outcome outcome =
		compare((struct plan){.functions = 2, .noise = 0.01, .new.preemption = 3});
	const uint64_t *means = outcome.target.measures[LUGE_METRIC_SELF].means;

	assert_true(means[LUGE_NEW] > 3 * means[LUGE_OLD]);
	assert_int_equal(outcome.failures, 0);
}

TEST(only_a_wait_for_other_threads_may_grow_with_the_load)
{
	struct plan plan = {.functions = 20,
			    .noise = 0.01,
			    .old.target_blocked = 10,
			    .new = {.target_blocked = 20, .preemption = 1}};

	assert_true(is_caught(compare(plan)));
	plan.has_several_threads = true;
	assert_int_equal(compare(plan).failures, 0);
	plan.new.preemption = 0;
	assert_true(is_caught(compare(plan)));
}

TEST(a_side_with_one_run_borrows_the_spread_of_the_other)
{
	struct plan plan = {.functions = 20, .noise = 0.03, .runs = {1, RUNS}};

	assert_int_equal(compare(plan).failures, 0);
	plan.new.target_slowdown = 1;
	assert_true(is_caught(compare(plan)));
	assert_true(
		isnan(compare(plan).target.measures[LUGE_METRIC_SELF].net.variations[LUGE_OLD]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(noise_and_drift_rarely_fail_any_of_many_functions),
		cmocka_unit_test(uneven_drift_is_allowed_for),
		cmocka_unit_test(a_slowdown_of_half_is_caught_whichever_way_the_machine_drifts),
		cmocka_unit_test(a_dominant_function_is_not_drift_and_comes_before_its_caller),
		cmocka_unit_test(
			a_slowdown_of_everything_is_measured_and_fails_beyond_the_allowance),
		cmocka_unit_test(clear_growth_under_the_limit_passes),
		cmocka_unit_test(the_cause_tells_more_calls_from_slower_ones),
		cmocka_unit_test(one_stall_neither_fails_nor_hides_a_slowdown),
		cmocka_unit_test(preemption_is_not_growth),
		cmocka_unit_test(only_a_wait_for_other_threads_may_grow_with_the_load),
		cmocka_unit_test(a_side_with_one_run_borrows_the_spread_of_the_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
