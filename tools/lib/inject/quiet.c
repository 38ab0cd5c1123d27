#include "lib/inject/quiet.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lib/util/files.h"

enum {
	NAP_NS = 1000000,
	TRIES_MAX = 3000,
	/* How much of a sleeper's stack is searched for the frame of a signal. */
	SEARCHED_WORDS = 32 * 1024,
	/* In that frame the flags come between the address and the code segment, which is this. */
	SEGMENT_AFTER_ADDRESS = 2,
	USER_CODE_SEGMENT = 0x33,
};

struct watch {
	struct luge_process *process;
	struct luge_stack_reader *stacks;
	uint64_t *words;
};

/* A sled's head is off, but a thread that is past it has yet to make the call in its body. */
static bool is_in_agent_or_sled(const struct watch *watch, uint64_t pc)
{
	static const uint8_t call[] = {0xff, 0x15},
			     skip_red_zone[] = {0x48, 0x8d, 0x64, 0x24, 0x80};
	const struct luge_object *object = luge_objects_at(watch->stacks->objects, pc);
	uint8_t code[sizeof(skip_red_zone)];

	return object && (object->role == LUGE_OBJECT_AGENT ||
			  (luge_process_read(watch->process, pc, code, sizeof(code)) &&
			   (!memcmp(code, call, sizeof(call)) ||
			    !memcmp(code, skip_red_zone, sizeof(skip_red_zone)))));
}

/* What it finds may be left over from a handler that has returned. */
static bool may_have_interrupted_agent(const struct watch *watch, uint64_t sp)
{
	const struct luge_region *region = luge_process_region(watch->process, sp);
	size_t bytes =
		LUGE_MIN(SEARCHED_WORDS * sizeof(uint64_t), region ? region->high - sp : SIZE_MAX);
	size_t count = luge_read_at(watch->process->memory, luge_align_down(sp, sizeof(uint64_t)),
				    watch->words, bytes) /
		       sizeof(uint64_t);

	for (size_t i = 0; i + SEGMENT_AFTER_ADDRESS < count; i++) {
		if ((uint16_t)watch->words[i + SEGMENT_AFTER_ADDRESS] == USER_CODE_SEGMENT &&
		    is_in_agent_or_sled(watch, watch->words[i]))
			return true;
	}
	return false;
}

/* A sleeper may be in a library call that the agent has wrapped, which can return at any time. */
static bool has_frame_in_agent(const struct watch *watch, const struct luge_stop *stop)
{
	bool is_asleep = luge_stop_place(stop).call >= 0;

	luge_stack_read(watch->stacks, stop);
	for (size_t i = 0; i < watch->stacks->frames.count; i++) {
		const struct luge_stack_frame *frame = &watch->stacks->frames.items[i];

		if (frame->is_interrupted
			    ? is_in_agent_or_sled(watch, frame->pc)
			    : !is_asleep && luge_frame_is_in(frame, LUGE_OBJECT_AGENT))
			return true;
	}
	return is_in_agent_or_sled(watch, stop->registers.rip);
}

/* A sleeper is stopped only if its stack gives cause. */
static bool is_outside(const struct watch *watch, pid_t tid)
{
	struct luge_thread_status status = luge_thread_status(watch->process->pid, tid);
	struct luge_thread_place place;
	struct luge_stop stop;
	bool is_inside;

	if (!status.state || status.state == 'Z' || luge_thread_is_luges(&status))
		return true;
	if (luge_thread_place(watch->process, tid, &place)) {
		const struct luge_object *object =
			luge_objects_at(watch->stacks->objects, place.pc);

		if (place.call < 0 || (object && object->role == LUGE_OBJECT_AGENT))
			return false;
		if (!may_have_interrupted_agent(watch, place.sp))
			return true;
		if (luge_wait_kind_of(&place) == LUGE_WAIT_FRAGILE)
			return false;
	}
	if (!luge_stop_begin(&stop, watch->process, tid))
		return false;
	is_inside = has_frame_in_agent(watch, &stop);
	luge_stop_end(&stop);
	return !is_inside;
}

void luge_quiet_await(struct luge_process *process, struct luge_stack_reader *stacks)
{
	struct watch watch = {process, stacks, luge_xcalloc(SEARCHED_WORDS, sizeof(uint64_t))};
	luge_thread_ids threads = luge_process_threads(process);

	for (size_t i = 0; i < threads.count; i++) {
		for (int tries = 0; !is_outside(&watch, threads.items[i]); tries++) {
			if (tries == TRIES_MAX)
				luge_process_refuse(
					process,
					"its thread %d is still inside the agent from an earlier recording, as in a signal handler that has not returned; try again later",
					threads.items[i]);
			nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
		}
	}
	free(threads.items);
	free(watch.words);
}
