#include "random_recording.h"

#include "format/libcalls.h"
#include "format/wait.h"
#include "random.h"
#include "random_trace.h"
#include "trace_writer.h"
#include "unit.h"

enum {
	CHUNK_SLOTS_MAX = 40,
	/* A pause, a wait and a capture may come before each slot. */
	ADDED_SLOTS_MAX = 4,
	/* The times of a random trace are spread by this, which leaves room for what is added. */
	TICKS_FACTOR = 8,
	THREAD_SPACING_BYTES = 1 << 24,
	CHANGES = 4,
};

struct thread {
	struct random_trace trace;
	struct thread_writer writer;
	size_t slots_used;
	size_t changes_passed;
	uint64_t ticks; /* of the latest event */
};

struct generator {
	const struct random_recording *shape;
	uint64_t seed;
	struct trace_writer writer;
	struct thread threads[RANDOM_RECORDING_THREADS_MAX];
	struct luge_patch_change changes[CHANGES];
	size_t change_count;
};

static bool is_one_in(struct generator *generator, uint64_t period)
{
	return !random_below(&generator->seed, period);
}

static uint64_t ticks_of(const struct luge_slot *slot)
{
	return TRACE_START_TICKS + luge_slot_ticks(slot) * TICKS_FACTOR;
}

/* The parts can add up to more than the gap, which the reader must allow for. */
static struct luge_wait random_wait(struct generator *generator, uint64_t gap_ns)
{
	struct luge_wait wait = {.blocked_ns = random_below(&generator->seed, gap_ns + 1)};

	wait.runnable_ns = random_below(&generator->seed, gap_ns / 4 + 1);
	return wait;
}

/* Gives the thread's next slot stacks of its own, and perhaps some company. Returns the end. */
static struct luge_slot *adapt(struct generator *generator, struct thread *thread,
			       struct luge_slot *out)
{
	const struct luge_slot *slot = &thread->trace.slots[thread->slots_used++];
	uint64_t shift = (uint64_t)(thread - generator->threads) * THREAD_SPACING_BYTES;
	uint64_t sp = luge_slot_sp(slot) + shift, ticks = ticks_of(slot);
	uint32_t function = luge_slot_function(slot) + 1;
	unsigned kind = luge_slot_kind(slot);

	if (!luge_slot_is_event(kind)) {
		*out = (struct luge_slot){slot->value + shift, slot->tag};
		return out + 1;
	}
	if (function == 1 && generator->shape->has_libcalls)
		function = LUGE_FIRST_LIBCALL + LUGE_LIBCALL_read;
	if (ticks > thread->ticks && is_one_in(generator, 30)) {
		*out++ = luge_slot_make(LUGE_SLOT_PAUSE_BEGIN, 0, ticks - TICKS_FACTOR + 1);
		*out++ = luge_slot_make(LUGE_SLOT_PAUSE_END, 0, ticks - 1);
	}
	if (generator->shape->has_waits && thread->ticks && is_one_in(generator, 15))
		*out++ = luge_slot_make_wait(random_wait(generator, ticks - thread->ticks), ticks);
	if ((kind == LUGE_SLOT_ENTRY || kind == LUGE_SLOT_EXIT) && is_one_in(generator, 10))
		*out++ = luge_slot_make_capture(kind == LUGE_SLOT_ENTRY ? LUGE_SLOT_ARGUMENT
									: LUGE_SLOT_RESULT,
						0, function, sp, random_next(&generator->seed));
	thread->ticks = ticks;
	*out = luge_slot_make(luge_slot_word(kind, function), sp, ticks);
	return out + 1;
}

/* The patch change that comes before the thread's next slot, or NULL. */
static const struct luge_patch_change *change_due(const struct generator *generator,
						  const struct thread *thread)
{
	const struct luge_slot *slot = &thread->trace.slots[thread->slots_used];
	const struct luge_patch_change *change = &generator->changes[thread->changes_passed];

	return thread->changes_passed < generator->change_count &&
			       luge_slot_is_event(luge_slot_kind(slot)) &&
			       ticks_of(slot) > change->ticks
		       ? change
		       : NULL;
}

static void put_chunk(struct generator *generator, struct thread *thread)
{
	struct luge_slot slots[CHUNK_SLOTS_MAX + ADDED_SLOTS_MAX], *end = slots;
	size_t wanted = 1 + (size_t)random_below(&generator->seed, CHUNK_SLOTS_MAX);
	enum chunk_form form = (enum chunk_form)random_below(&generator->seed, CHUNK_LOST);

	for (const struct luge_patch_change *change; (change = change_due(generator, thread));) {
		luge_calls_pass_change(&thread->writer.calls, change, change->ticks);
		thread->changes_passed++;
	}
	do
		end = adapt(generator, thread, end);
	while (end < slots + wanted && thread->slots_used < thread->trace.count &&
	       !change_due(generator, thread));
	if (generator->shape->has_gaps && is_one_in(generator, 100))
		form = CHUNK_LOST;
	trace_writer_put_slots(&generator->writer, &thread->writer, slots, (size_t)(end - slots),
			       form);
}

/* Recording is off for a moment between two of the first thread's events, more than once. */
static void put_off_periods(struct generator *generator)
{
	const struct random_trace *trace = &generator->threads[0].trace;

	for (size_t i = 0; i < CHANGES; i++) {
		uint64_t ticks = ticks_of(&trace->slots[trace->count * (i / 2 + 1) / CHANGES]);

		generator->changes[i] = (struct luge_patch_change){
			.ticks = ticks + 2 + i % 2,
			.reason = i % 2 ? LUGE_CHANGE_ON : LUGE_CHANGE_OFF};
		trace_writer_put_change(&generator->writer, &generator->changes[i]);
	}
	generator->change_count = CHANGES;
}

FILE *random_recording_write(const struct random_recording *shape, uint64_t seed)
{
	static struct generator generator;
	struct thread *threads = generator.threads, *end = threads + shape->thread_count;
	uint64_t end_ticks = 0;

	memset(&generator, 0, sizeof(generator));
	generator.shape = shape;
	generator.seed = seed;
	trace_writer_begin(&generator.writer, LUGE_MODE_TRACE);
	for (struct thread *thread = threads; thread < end; thread++) {
		/* Only the last thread has coroutines, so that those before it are read alone. */
		(shape->has_coroutines && thread + 1 == end
			 ? random_trace_generate
			 : random_trace_generate_without_coroutines)(&thread->trace,
								     random_next(&generator.seed));
		thread->trace.count = LUGE_MIN(thread->trace.count, shape->slot_count);
		thread_writer_begin(&thread->writer, (uint32_t)(thread - threads) + 1);
	}
	if (shape->has_off_periods)
		put_off_periods(&generator);
	for (bool has_more = true; has_more;) {
		has_more = false;
		for (struct thread *thread = threads; thread < end; thread++) {
			if (thread->slots_used < thread->trace.count)
				put_chunk(&generator, thread);
			has_more |= thread->slots_used < thread->trace.count;
		}
	}
	for (struct thread *thread = threads; thread < end; thread++) {
		end_ticks = LUGE_MAX(end_ticks, thread->ticks);
		luge_calls_release(&thread->writer.calls);
	}
	return trace_writer_finish(&generator.writer, end_ticks - TRACE_START_TICKS + 1);
}
