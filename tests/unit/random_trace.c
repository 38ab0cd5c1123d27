#include "random_trace.h"

#include "random.h"
#include "unit.h"

enum {
	DEPTH_MAX = 60,
	STACK_BYTES = 1 << 16,
	SIGNAL_STACK = RANDOM_TRACE_STACKS - 1,
	/* Few, so that recursion is common. */
	FUNCTIONS_PER_STACK = 3,
	SLOTS_PER_ACT_MAX = 2,
};

struct frame {
	uint64_t sp;
	uint64_t callee_sp;
	uint32_t function;
	unsigned tail_callers;
};

struct stack {
	struct frame frames[DEPTH_MAX + 2]; /* the first stands for the untraced caller */
	size_t depth;
};

struct generator {
	struct random_trace *trace;
	uint64_t seed;
	uint64_t ticks;
	struct stack stacks[RANDOM_TRACE_STACKS];
	unsigned current;
	unsigned interrupted;
};

static struct frame *top(struct generator *generator)
{
	struct stack *stack = &generator->stacks[generator->current];

	return &stack->frames[stack->depth];
}

static void record(struct generator *generator, unsigned kind)
{
	generator->trace->slots[generator->trace->count++] =
		luge_slot_make(luge_slot_word(kind, top(generator)->function), top(generator)->sp,
			       generator->ticks);
	generator->trace->event_count++;
}

static void add_step(struct generator *generator, int end)
{
	struct random_trace *trace = generator->trace;

	trace->steps[generator->current][trace->step_counts[generator->current]++] =
		(struct random_trace_step){generator->ticks, top(generator)->function, end};
}

static void push(struct generator *generator, uint64_t sp, unsigned tail_callers)
{
	uint64_t function = random_below(&generator->seed, FUNCTIONS_PER_STACK);

	generator->stacks[generator->current].depth++;
	*top(generator) = (struct frame){
		sp, sp - 16 * (1 + random_below(&generator->seed, 8)),
		(uint32_t)function * RANDOM_TRACE_STACKS + generator->current, tail_callers};
	record(generator, LUGE_SLOT_ENTRY);
	add_step(generator, RANDOM_TRACE_ENTER);
}

/* Ends the top frame, and those that reached it by tail calls. */
static void pop(struct generator *generator, enum luge_end end)
{
	for (unsigned left = top(generator)->tail_callers + 1; left; left--) {
		add_step(generator, (int)end);
		generator->stacks[generator->current].depth--;
		end = end == LUGE_END_RETURN ? LUGE_END_TAIL : end;
	}
}

static void call(struct generator *generator)
{
	push(generator, top(generator)->callee_sp, 0);
}

static void leave(struct generator *generator, bool by_jump)
{
	record(generator, by_jump ? LUGE_SLOT_TAIL_OUT : LUGE_SLOT_EXIT);
	pop(generator, by_jump ? LUGE_END_TAIL_OUT : LUGE_END_RETURN);
}

/* An event follows at once, since only that can prove the skipped frames dead. */
static void long_jump(struct generator *generator)
{
	struct stack *stack = &generator->stacks[generator->current];

	if (generator->current == SIGNAL_STACK && random_below(&generator->seed, 2)) {
		while (stack->depth)
			pop(generator, LUGE_END_UNWOUND);
		generator->current = generator->interrupted;
		stack = &generator->stacks[generator->current];
	}
	while (stack->depth && random_below(&generator->seed, 4))
		pop(generator, LUGE_END_UNWOUND);
	if (stack->depth == DEPTH_MAX || (stack->depth && random_below(&generator->seed, 2)))
		leave(generator, !random_below(&generator->seed, 4));
	else
		call(generator);
}

static void act(struct generator *generator)
{
	size_t depth = generator->stacks[generator->current].depth;
	uint64_t choice = random_below(&generator->seed, 100);

	if (!depth || (choice < 48 && depth < DEPTH_MAX)) {
		call(generator);
	} else if (choice < 56 && depth < DEPTH_MAX &&
		   top(generator)->tail_callers < LUGE_TAIL_CALLERS_MAX) {
		record(generator, LUGE_SLOT_TAIL_INTO);
		push(generator, top(generator)->sp, top(generator)->tail_callers + 1);
	} else if (choice < 98) {
		leave(generator, choice >= 94);
	} else {
		long_jump(generator);
	}
	if (generator->current == SIGNAL_STACK && !generator->stacks[SIGNAL_STACK].depth)
		generator->current = generator->interrupted;
}

static void generate(struct random_trace *trace, uint64_t seed, bool has_coroutines)
{
	/* The thread's frames straddle a multiple of 4 GiB, where a slot splits the pointer. */
	static const uint64_t highs[RANDOM_TRACE_STACKS] = {0x7ffd00000200, 0x7f1234560000,
							    0x7f1234570000, 0x555555560000};
	static const enum luge_stack_kind kinds[RANDOM_TRACE_STACKS] = {
		LUGE_STACK_THREAD, LUGE_STACK_COROUTINE, LUGE_STACK_COROUTINE, LUGE_STACK_SIGNAL};
	static const uint64_t switch_periods[] = {5, 50, 1000, UINT64_MAX};
	uint64_t switch_period = switch_periods[seed % LUGE_COUNT_OF(switch_periods)];
	struct generator generator = {.trace = trace, .seed = seed};

	trace->count = trace->event_count = 0;
	for (size_t i = 0; i < RANDOM_TRACE_STACKS; i++) {
		uint64_t high = highs[i] + (!i && seed % 3 ? STACK_BYTES : 0);

		trace->step_counts[i] = 0;
		if (has_coroutines || kinds[i] != LUGE_STACK_COROUTINE)
			trace->slots[trace->count++] =
				luge_slot_make_stack(kinds[i], high - STACK_BYTES, STACK_BYTES);
		generator.stacks[i].frames[0].callee_sp = high - 24;
	}
	while (trace->count + SLOTS_PER_ACT_MAX <= RANDOM_TRACE_SLOTS) {
		generator.ticks += 1 + random_below(&generator.seed,
						    random_below(&generator.seed, 50) ? 90 : 90000);
		if (generator.current != SIGNAL_STACK &&
		    !random_below(&generator.seed, switch_period)) {
			generator.interrupted = generator.current;
			generator.current =
				(unsigned)random_below(&generator.seed, RANDOM_TRACE_STACKS);
			if (!has_coroutines && generator.current != SIGNAL_STACK)
				generator.current = 0;
		}
		act(&generator);
	}
}

void random_trace_generate(struct random_trace *trace, uint64_t seed)
{
	generate(trace, seed, true);
}

void random_trace_generate_without_coroutines(struct random_trace *trace, uint64_t seed)
{
	generate(trace, seed, false);
}

void random_trace_garble(struct random_trace *trace, uint64_t seed, unsigned period)
{
	for (size_t i = 0; i < trace->count; i++) {
		struct luge_slot *slot = &trace->slots[i];

		if (random_below(&seed, period))
			continue;
		switch (random_below(&seed, 6)) {
		case 0:
			slot->tag = (slot->tag & ~UINT64_C(0xff)) | random_below(&seed, 12);
			break;
		case 1:
			slot->tag ^= random_magnitude(&seed);
			break;
		case 2:
			*slot = trace->slots[random_below(&seed, trace->count)];
			break;
		case 3:
			*slot = luge_slot_make_stack((unsigned)random_below(&seed, 4),
						     luge_slot_sp(slot) - 256,
						     random_below(&seed, 1024));
			break;
		case 4:
			slot->value ^= random_magnitude(&seed);
			break;
		default:
			slot->value = random_next(&seed);
			slot->tag = random_next(&seed);
		}
	}
}

/* The next stack by address that has open frames, or NULL. */
static const struct luge_stack *next_stack(const struct luge_stacks *stacks, uint64_t *address)
{
	for (const struct luge_stack *stack; (stack = luge_stacks_above(stacks, *address));) {
		*address = stack->range.high;
		if (stack->depth)
			return stack;
	}
	return NULL;
}

/* A checkpoint does not say when a frame was entered, so that is not compared. */
static bool are_same_frames(const struct luge_frame *a, const struct luge_frame *b, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (memcmp(&a[i], &b[i], offsetof(struct luge_frame, is_entered)) != 0)
			return false;
	}
	return true;
}

static bool is_same_stack(const struct luge_stack *a, const struct luge_stack *b)
{
	return a && b && a->kind == b->kind && a->depth == b->depth &&
	       are_same_frames(a->frames + 1, b->frames + 1, a->depth);
}

void assert_same_frames(const struct luge_calls *a, const struct luge_calls *b, uint64_t seed)
{
	assert_that(is_same_stack(&a->stacks.own, &b->stacks.own), "seed %llu: the frames differ",
		    (unsigned long long)seed);
	for (uint64_t in_a = 0, in_b = 0;;) {
		const struct luge_stack *left = next_stack(&a->stacks, &in_a);
		const struct luge_stack *right = next_stack(&b->stacks, &in_b);

		if (!left && !right)
			return;
		assert_that(is_same_stack(left, right), "seed %llu: the frames differ",
			    (unsigned long long)seed);
	}
}
