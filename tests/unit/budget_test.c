/* Sampled usage, and the policy that acts on it. A tick is a nanosecond here. */
#include "unit.h"

#include "features/budget/policy.h"
#include "features/budget/stalls.h"

#define SECOND UINT64_C(1000000000)

enum {
	SHORT = 1,
	MEDIUM,
	LONG,
	PROTECTED,
};

enum {
	SP = 0x7000,
	EVENT_COST = 10,
	STALL = 1000000,
};

static uint64_t now;

static struct luge_slot event(unsigned kind, uint32_t function, unsigned depth, uint64_t ticks)
{
	return luge_slot_make(luge_slot_word(kind, function), SP - 64 * depth, ticks);
}

static void call(uint32_t function, unsigned count, uint64_t duration)
{
	for (; count--; now += duration) {
		const struct luge_slot slots[] = {
			event(LUGE_SLOT_ENTRY, function, 0, now),
			event(LUGE_SLOT_EXIT, function, 0, now + duration)};

		luge_usage_feed(slots, LUGE_COUNT_OF(slots), NULL);
	}
}

static struct luge_usage usage_of(uint32_t function)
{
	struct luge_window window = luge_usage_open();
	struct luge_usage usage =
		function < window.usage_count ? window.usages[function] : (struct luge_usage){0};

	luge_usage_close(false);
	return usage;
}

static bool is_protected(uint32_t function)
{
	return function == PROTECTED;
}

static struct luge_policy plan_for(double share)
{
	return (struct luge_policy){now,   SECOND,     EVENT_COST,  EVENT_COST,
				    share, UINT64_MAX, is_protected};
}

static size_t mute_by(struct luge_policy policy)
{
	struct luge_window window = luge_usage_open();
	size_t count = luge_policy_mute(&policy, &window);

	luge_usage_close(true);
	return count;
}

static size_t probe(uint64_t *next_due)
{
	struct luge_policy policy = plan_for(0.05);
	struct luge_window window = luge_usage_open();
	size_t count = luge_policy_probe(&policy, &window, next_due);

	luge_usage_close(true);
	return count;
}

/* Returns how long it is to wait. */
static uint64_t overheat(void)
{
	call(SHORT, 1000, 30);
	assert_int_equal(mute_by(plan_for(0.05)), 1);
	return usage_of(SHORT).due_at - now;
}

/* As in a child that was forked while another thread had the usages locked. */
static int forget(void **state)
{
	(void)state;
	luge_usage_open();
	now = SECOND;
	for (int i = 0; i < 64; i++)
		luge_stalls_fade();
	luge_stalls_take();
	return luge_usage_init(STALL);
}

TEST(nested_and_tail_calls_are_timed)
{
	const struct luge_slot slots[] = {
		event(LUGE_SLOT_ENTRY, LONG, 0, 100),       event(LUGE_SLOT_ENTRY, MEDIUM, 1, 110),
		event(LUGE_SLOT_TAIL_INTO, MEDIUM, 1, 120), event(LUGE_SLOT_ENTRY, SHORT, 1, 130),
		event(LUGE_SLOT_EXIT, SHORT, 1, 135),       event(LUGE_SLOT_PAUSE_BEGIN, 0, 0, 140),
		event(LUGE_SLOT_EXIT, LONG, 0, 200),
	};

	luge_usage_feed(slots, LUGE_COUNT_OF(slots), NULL);
	assert_int_equal(usage_of(SHORT).duration, 5);
	assert_int_equal(usage_of(MEDIUM).duration, 25);
	assert_int_equal(usage_of(LONG).duration, 100);
	assert_int_equal(usage_of(MEDIUM).calls, 1);
	assert_int_equal(luge_usage_take_events(), LUGE_COUNT_OF(slots));
	assert_int_equal(luge_usage_take_events(), 0);
}

TEST(a_call_that_spans_buffers_counts_once_with_its_time_in_each)
{
	const struct luge_slot slots[] = {
		event(LUGE_SLOT_ENTRY, LONG, 0, 100), event(LUGE_SLOT_ENTRY, SHORT, 1, 150),
		event(LUGE_SLOT_EXIT, SHORT, 1, 160), event(LUGE_SLOT_EXIT, LONG, 0, 200)};
	struct luge_frame open[] = {
		{0}, {.sp = SP, .function = LONG}, {.sp = SP - 64, .function = SHORT}};

	luge_usage_feed(slots, 2, NULL);
	luge_usage_feed(slots + 2, 2, &(struct luge_stack){.frames = open, .depth = 2});
	assert_int_equal(usage_of(LONG).calls, 1);
	assert_int_equal(usage_of(LONG).duration, 90);
}

static uint64_t take_span(void)
{
	uint64_t span = luge_usage_open().span;

	luge_usage_close(true);
	return span;
}

TEST(the_work_before_a_pause_is_the_programs)
{
	const struct luge_slot slots[] = {
		event(LUGE_SLOT_ENTRY, LONG, 0, 100), event(LUGE_SLOT_PAUSE_BEGIN, 0, 0, 5100),
		event(LUGE_SLOT_PAUSE_END, 0, 0, 5400), event(LUGE_SLOT_EXIT, LONG, 0, 5410)};

	luge_usage_feed(slots, LUGE_COUNT_OF(slots), NULL);
	assert_int_equal(usage_of(LONG).self, 5010);
	assert_int_equal(take_span(), 5010);
}

/* Under the sampled clock, an event after a pause can have a sample from before it. */
TEST(an_old_sample_does_not_give_a_pause_to_the_program)
{
	const struct luge_slot slots[] = {
		event(LUGE_SLOT_ENTRY, LONG, 0, 100),   event(LUGE_SLOT_PAUSE_BEGIN, 0, 0, 150),
		event(LUGE_SLOT_PAUSE_END, 0, 0, 5150), event(LUGE_SLOT_EXIT, LONG, 0, 100),
		event(LUGE_SLOT_ENTRY, SHORT, 0, 100),  event(LUGE_SLOT_EXIT, SHORT, 0, 5200)};

	luge_usage_feed(slots, LUGE_COUNT_OF(slots), NULL);
	assert_int_equal(usage_of(LONG).self, 50);
	assert_int_equal(usage_of(SHORT).duration, 50);
	assert_int_equal(take_span(), 100);
}

TEST(any_depth_is_safe)
{
	static struct luge_slot slots[5000];

	for (unsigned i = 0; i < LUGE_COUNT_OF(slots); i++)
		slots[i] =
			luge_slot_make(luge_slot_word(LUGE_SLOT_ENTRY, SHORT), 1000000 - 16 * i, i);
	luge_usage_feed(slots, LUGE_COUNT_OF(slots), NULL);
	assert_int_equal(usage_of(SHORT).window_events, LUGE_COUNT_OF(slots));
	assert_int_equal(usage_of(SHORT).calls, 1024);
}

TEST(a_busy_meter_counts_and_does_not_wait)
{
	luge_usage_open();
	call(SHORT, 3, 30);
	luge_usage_close(false);
	assert_int_equal(luge_usage_take_events(), 6);
	assert_int_equal(usage_of(SHORT).calls, 0);
}

TEST(a_child_keeps_the_history_and_begins_a_window)
{
	call(SHORT, 3999, 30);
	assert_false(luge_usage_is_ready());
	call(SHORT, 1, 30);
	assert_true(luge_usage_is_ready());
	assert_true(luge_usage_init(STALL));
	assert_false(luge_usage_is_ready());
	assert_int_equal(usage_of(SHORT).calls, 4000);
	assert_int_equal(usage_of(SHORT).window_events, 0);
}

TEST(nothing_is_muted_within_the_share)
{
	call(SHORT, 1000, 30);
	call(LONG, 1, 1000000);
	assert_int_equal(mute_by(plan_for(0.05)), 0);
}

TEST(time_asleep_earns_nothing)
{
	struct luge_policy policy;

	call(SHORT, 1000, 30);
	call(LONG, 1, 1000000);
	policy = plan_for(0.05);
	policy.most_time = 40000;
	assert_int_equal(mute_by(policy), 1);
}

TEST(the_shortest_calls_go_first_and_no_more_than_is_needed)
{
	call(MEDIUM, 1000, 1000);
	call(SHORT, 5000, 30);
	assert_int_equal(mute_by(plan_for(0.05)), 1);
	assert_true(usage_of(SHORT).due_at);
	call(MEDIUM, 1000, 1000);
	assert_int_equal(mute_by(plan_for(0.01)), 1);
	assert_true(usage_of(MEDIUM).due_at);
}

TEST(protected_rare_and_long_functions_stay)
{
	call(PROTECTED, 100000, 30);
	call(SHORT, 199, 30);
	call(LONG, 1000, 20000);
	assert_int_equal(mute_by(plan_for(0.002)), 0);
	/* Now its own two events are over the share. */
	call(LONG, 1000, 20000);
	assert_int_equal(mute_by(plan_for(0.0005)), 1);
	assert_true(usage_of(LONG).due_at);
}

TEST(each_relapse_makes_the_wait_four_times_longer_up_to_a_limit)
{
	static const uint64_t half_seconds[] = {1, 4, 16, 64, 256, 1024, 1024};
	uint64_t next_due;

	for (size_t i = 0; i < LUGE_COUNT_OF(half_seconds); i++) {
		assert_int_equal(overheat(), half_seconds[i] * SECOND / 2);
		assert_int_equal(probe(&next_due), 0);
		assert_int_equal(next_due, usage_of(SHORT).due_at);
		now = next_due;
		assert_int_equal(probe(&next_due), 1);
		assert_int_equal(next_due, 0);
	}
	now += 3000 * SECOND;
	assert_int_equal(overheat(), SECOND / 2);
}

TEST(calls_before_the_sleds_are_out_are_no_relapse)
{
	uint64_t due_at;

	now += overheat();
	probe(&due_at);
	overheat();
	due_at = usage_of(SHORT).due_at;
	overheat();
	assert_int_equal(usage_of(SHORT).due_at, due_at);
}

/* Mutes SHORT and brings it back. Then so many of its calls from before the muting arrive. */
static void probe_before_late_calls(unsigned count)
{
	uint64_t wait = overheat(), muted_at = now, next_due;

	now += wait;
	assert_int_equal(probe(&next_due), 1);
	now = muted_at;
	call(SHORT, count, 30);
	now = muted_at + wait;
}

TEST(a_late_buffer_does_not_end_a_probe)
{
	probe_before_late_calls(1000);
	assert_int_equal(mute_by(plan_for(0.05)), 0);
}

TEST(a_late_buffer_does_not_get_a_few_new_calls_judged)
{
	probe_before_late_calls(4000);
	call(SHORT, 3999, 30);
	assert_false(luge_usage_is_ready());
	call(SHORT, 1, 30);
	assert_true(luge_usage_is_ready());
}

TEST(a_function_can_be_muted_again_after_months)
{
	uint64_t next_due;

	now += overheat();
	probe(&next_due);
	now += UINT64_C(3) << (LUGE_TICKS_BITS - 2);
	assert_int_equal(overheat(), SECOND / 2);
}

/* Each call of the wrapper takes 10 longer than the one call of `inner` that it makes. */
static void call_through(uint32_t wrapper, uint32_t inner, unsigned count, uint64_t duration)
{
	for (; count--; now += duration + 10) {
		const struct luge_slot slots[] = {
			event(LUGE_SLOT_ENTRY, wrapper, 0, now),
			event(LUGE_SLOT_ENTRY, inner, 1, now + 5),
			event(LUGE_SLOT_EXIT, inner, 1, now + 5 + duration),
			event(LUGE_SLOT_EXIT, wrapper, 0, now + 10 + duration)};

		luge_usage_feed(slots, LUGE_COUNT_OF(slots), NULL);
	}
}

/* Between its many callees it has hardly more time than their events cost. */
TEST(an_interpreters_loop_outlasts_its_callees)
{
	for (int i = 0; i < 1000; i++) {
		struct luge_slot slots[2 + 2 * 20];
		size_t count = 0;

		slots[count++] = event(LUGE_SLOT_ENTRY, LONG, 0, now);
		while (count < LUGE_COUNT_OF(slots) - 1) {
			slots[count++] = event(LUGE_SLOT_ENTRY, SHORT, 1, now += 9);
			slots[count++] = event(LUGE_SLOT_EXIT, SHORT, 1, now += 9);
		}
		slots[count++] = event(LUGE_SLOT_EXIT, LONG, 0, now += 9);
		luge_usage_feed(slots, count, NULL);
	}
	assert_int_equal(mute_by(plan_for(0.025)), 1);
	assert_true(usage_of(SHORT).due_at);
}

TEST(a_wrapper_goes_before_the_shorter_call_that_does_the_work)
{
	call_through(LONG, MEDIUM, 1000, 700);
	assert_int_equal(mute_by(plan_for(0.025)), 1);
	assert_true(usage_of(LONG).due_at);
	/* Its events cost 2.9%, which is within the budget but over its half. */
	call(MEDIUM, 1000, 700);
	assert_int_equal(mute_by(plan_for(0.025)), 0);
}

static size_t suspect(void)
{
	struct luge_policy policy = plan_for(0.05);
	struct luge_window window = luge_usage_open();
	size_t count = luge_policy_suspect(&policy, &window);

	luge_usage_close(true);
	return count;
}

TEST(each_stall_brings_back_one_level_of_muted_callees)
{
	for (int i = 0; i < 2; i++) {
		call_through(MEDIUM, SHORT, 1000, 30);
		call_through(PROTECTED, MEDIUM, 1, 30);
		mute_by(plan_for(0.05));
	}
	assert_true(usage_of(MEDIUM).due_at && usage_of(SHORT).due_at);
	assert_int_equal(usage_of(SHORT).callers[0], MEDIUM);
	assert_int_equal(suspect(), 1);
	assert_true(usage_of(SHORT).due_at);
	now++;
	assert_int_equal(suspect(), 1);
}

/* MEDIUM has little of the self time, and its events cost 3% of the whole. */
static size_t mute_beside_much_work(void)
{
	call(MEDIUM, 1500, 30);
	call_through(PROTECTED, MEDIUM, 1, 30);
	call(PROTECTED, 2, 480000);
	return mute_by(plan_for(0.025));
}

TEST(a_suspect_stays_for_a_minute_if_it_can_be_afforded)
{
	assert_int_equal(mute_beside_much_work(), 1);
	assert_int_equal(suspect(), 1);
	assert_int_equal(mute_beside_much_work(), 0);
	now += 61 * SECOND;
	assert_int_equal(mute_beside_much_work(), 1);
}

TEST(only_a_stall_that_is_far_longer_than_the_recent_ones_counts)
{
	static const uint64_t gaps[] = {STALL - 1, UINT64_C(10) * STALL, UINT64_C(30) * STALL,
					UINT64_C(5) * STALL, UINT64_C(150) * STALL};
	struct luge_wait none = {0};

	luge_stalls_init(STALL, 1000);
	for (size_t i = 0; i < LUGE_COUNT_OF(gaps); i++) {
		luge_stalls_see_gap(gaps[i], 7, &none);
		assert_int_equal(luge_stalls_take(), i == 1 || i == 4);
	}
	for (int i = 0; i < 3; i++)
		luge_stalls_fade();
	luge_stalls_see_gap(UINT64_C(150) * STALL, 7, &none);
	assert_true(luge_stalls_take());
	luge_stalls_see_gap(UINT64_C(150) * STALL, 8,
			    &(struct luge_wait){.runnable_ns = UINT64_C(150) * STALL});
	assert_false(luge_stalls_take());
}

static bool is_stall(uint64_t duration, uint64_t waited_ns)
{
	const struct luge_slot slots[] = {
		event(LUGE_SLOT_ENTRY, LONG, 0, now),
		luge_slot_make_wait((struct luge_wait){.blocked_ns = waited_ns}, now + duration),
		event(LUGE_SLOT_EXIT, LONG, 0, now + duration)};

	luge_usage_feed(slots, LUGE_COUNT_OF(slots), NULL);
	now += duration;
	return luge_stalls_take();
}

TEST(a_call_that_works_far_longer_than_it_has_lately_is_a_stall)
{
	luge_stalls_init(STALL, 1000);
	assert_false(is_stall(STALL - 1, 0));
	assert_false(is_stall(UINT64_C(5) * STALL, UINT64_C(5) * STALL - 100));
	assert_true(is_stall(UINT64_C(5) * STALL, 0));
	assert_false(is_stall(UINT64_C(6) * STALL, 0));
	assert_true(is_stall(UINT64_C(30) * STALL, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(nested_and_tail_calls_are_timed, forget),
		cmocka_unit_test_setup(a_call_that_spans_buffers_counts_once_with_its_time_in_each,
				       forget),
		cmocka_unit_test_setup(the_work_before_a_pause_is_the_programs, forget),
		cmocka_unit_test_setup(an_old_sample_does_not_give_a_pause_to_the_program, forget),
		cmocka_unit_test_setup(any_depth_is_safe, forget),
		cmocka_unit_test_setup(a_busy_meter_counts_and_does_not_wait, forget),
		cmocka_unit_test_setup(a_child_keeps_the_history_and_begins_a_window, forget),
		cmocka_unit_test_setup(nothing_is_muted_within_the_share, forget),
		cmocka_unit_test_setup(time_asleep_earns_nothing, forget),
		cmocka_unit_test_setup(an_interpreters_loop_outlasts_its_callees, forget),
		cmocka_unit_test_setup(a_wrapper_goes_before_the_shorter_call_that_does_the_work,
				       forget),
		cmocka_unit_test_setup(each_stall_brings_back_one_level_of_muted_callees, forget),
		cmocka_unit_test_setup(a_suspect_stays_for_a_minute_if_it_can_be_afforded, forget),
		cmocka_unit_test_setup(only_a_stall_that_is_far_longer_than_the_recent_ones_counts,
				       forget),
		cmocka_unit_test_setup(a_call_that_works_far_longer_than_it_has_lately_is_a_stall,
				       forget),
		cmocka_unit_test_setup(the_shortest_calls_go_first_and_no_more_than_is_needed,
				       forget),
		cmocka_unit_test_setup(protected_rare_and_long_functions_stay, forget),
		cmocka_unit_test_setup(each_relapse_makes_the_wait_four_times_longer_up_to_a_limit,
				       forget),
		cmocka_unit_test_setup(calls_before_the_sleds_are_out_are_no_relapse, forget),
		cmocka_unit_test_setup(a_late_buffer_does_not_end_a_probe, forget),
		cmocka_unit_test_setup(a_late_buffer_does_not_get_a_few_new_calls_judged, forget),
		cmocka_unit_test_setup(a_function_can_be_muted_again_after_months, forget),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
