#include <stdlib.h>

#include "calls/calls.h"
#include "calls/checkpoint.h"
#include "checked_allocator.h"
#include "random.h"
#include "random_trace.h"
#include "unit.h"

enum {
	SEEDS = RANDOM_SEEDS(200),
	NO_FRAME = 0,
};

/* Follows the nesting on each stack, and checks it against the random trace if that is valid. */
struct checker {
	struct luge_calls_observer observer;
	bool random_trace_is_valid;
	uint64_t seed;
	size_t steps_seen[RANDOM_TRACE_STACKS];
	uint64_t entered, open;
	/* Frames are numbered from 1, in the order of their enters. */
	size_t tops[RANDOM_TRACE_SLOTS + 1]; /* by stack id */
	size_t frame_count;
	struct {
		size_t parent;
		uint32_t function;
	} frames[RANDOM_TRACE_SLOTS + 1];
};

static struct checked_allocator memory;
static struct checker checker;
static struct random_trace trace;

static void see(uint32_t function, uint64_t ticks, int end)
{
	size_t stack = function % RANDOM_TRACE_STACKS;
	size_t index = checker.steps_seen[stack]++;
	const struct random_trace_step *step = &trace.steps[stack][index];

	assert_that(index < trace.step_counts[stack] && step->function == function &&
			    step->ticks == ticks && step->end == end,
		    "seed %llu, stack %zu, step %zu: function %u has end %d, not %u and %d",
		    (unsigned long long)checker.seed, stack, index, function, end, step->function,
		    step->end);
}

static void on_enter(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint32_t function, uint64_t ticks, bool entered)
{
	size_t frame = ++checker.frame_count;

	(void)observer;
	assert_true(stack->id <= RANDOM_TRACE_SLOTS && frame <= RANDOM_TRACE_SLOTS);
	checker.frames[frame].parent = checker.tops[stack->id];
	checker.frames[frame].function = function;
	checker.tops[stack->id] = frame;
	checker.entered += entered;
	checker.open++;
	if (checker.random_trace_is_valid) {
		assert_true(entered);
		see(function, ticks, RANDOM_TRACE_ENTER);
	}
}

static void on_leave(struct luge_calls_observer *observer, const struct luge_stack *stack,
		     uint64_t ticks, enum luge_end end)
{
	size_t frame = checker.tops[stack->id];

	(void)observer;
	assert_that(frame != NO_FRAME, "seed %llu: a leave without an enter",
		    (unsigned long long)checker.seed);
	checker.tops[stack->id] = checker.frames[frame].parent;
	checker.open--;
	if (checker.random_trace_is_valid)
		see(checker.frames[frame].function, ticks, (int)end);
}

static void on_other(struct luge_calls_observer *observer, const struct luge_slot *slot)
{
	(void)observer;
	assert_false(luge_slot_is_event(luge_slot_kind(slot)));
}

static void observe_in_pieces(struct luge_calls *calls, uint64_t seed, bool random_trace_is_valid)
{
	checker = (struct checker){
		.observer = {.enter = on_enter, .leave = on_leave, .other = on_other},
		.random_trace_is_valid = random_trace_is_valid,
		.seed = seed,
	};
	assert_int_equal(luge_calls_init(calls, checked_allocator_init(&memory), &checker.observer),
			 0);
	for (size_t done = 0, count; done < trace.count; done += count) {
		count = (size_t)random_below(&seed, 300);
		count = LUGE_MIN(count, trace.count - done);
		assert_int_equal(luge_calls_feed(calls, trace.slots + done, count), 0);
	}
}

TEST(the_observer_gets_the_true_tree)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct luge_calls calls;

		random_trace_generate(&trace, seed);
		observe_in_pieces(&calls, seed, true);
		assert_memory_equal(checker.steps_seen, trace.step_counts,
				    sizeof(trace.step_counts));
		assert_int_equal(calls.event_count, trace.event_count);
		luge_calls_release(&calls);
		assert_int_equal(memory.live_bytes, 0);
	}
}

TEST(garbage_gives_nested_calls_and_invents_no_entry)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct luge_calls calls;
		uint64_t entries = 0;

		random_trace_generate(&trace, seed);
		random_trace_garble(&trace, seed, 1U << seed % 9);
		for (size_t i = 0; i < trace.count; i++)
			entries += luge_slot_kind(&trace.slots[i]) == LUGE_SLOT_ENTRY;
		observe_in_pieces(&calls, seed, false);
		luge_calls_end_all(&calls, 0, LUGE_END_OPEN);
		assert_int_equal(checker.open, 0);
		assert_int_equal(checker.entered, entries);
		luge_calls_release(&calls);
		assert_int_equal(memory.live_bytes, 0);
	}
}

static void rebuild(const struct luge_calls *calls, struct luge_calls *rebuilt)
{
	size_t count = luge_calls_checkpoint_count(calls);
	struct luge_slot *slots = calloc(count, sizeof(*slots));

	assert_non_null(slots);
	luge_calls_checkpoint(calls, slots);
	assert_false(luge_slot_is_empty(&slots[count - 1]));
	assert_int_equal(luge_calls_init(rebuilt, &memory.allocator, NULL), 0);
	assert_int_equal(luge_calls_feed(rebuilt, slots, count), 0);
	assert_int_equal(rebuilt->event_count, 0);
	free(slots);
}

TEST(a_checkpoint_rebuilds_the_frames_and_what_follows_from_them)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct luge_calls calls, rebuilt;
		uint64_t random = seed;

		random_trace_generate(&trace, seed);
		assert_int_equal(luge_calls_init(&calls, checked_allocator_init(&memory), NULL), 0);
		assert_int_equal(luge_calls_feed(&calls, trace.slots, RANDOM_TRACE_STACKS), 0);
		for (size_t done = RANDOM_TRACE_STACKS, count; done < trace.count; done += count) {
			count = (size_t)random_below(&random, 100);
			count = LUGE_MIN(count, trace.count - done);
			rebuild(&calls, &rebuilt);
			assert_same_frames(&calls, &rebuilt, seed);
			assert_int_equal(luge_calls_feed(&calls, trace.slots + done, count), 0);
			assert_int_equal(luge_calls_feed(&rebuilt, trace.slots + done, count), 0);
			assert_same_frames(&calls, &rebuilt, seed);
			luge_calls_release(&rebuilt);
		}
		luge_calls_release(&calls);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_observer_gets_the_true_tree),
		cmocka_unit_test(garbage_gives_nested_calls_and_invents_no_entry),
		cmocka_unit_test(a_checkpoint_rebuilds_the_frames_and_what_follows_from_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
