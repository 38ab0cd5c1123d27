#include "lib/inject/safe_point.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

#include "lib/util/now.h"

enum {
	/* For the saved registers, pthread_create() and an allocator that has yet to set itself up.
	 */
	STACK_ROOM_BYTES = 32 * 1024,
	START_CODE_BYTES = 64,
	/* start_thread() and clone(). A coroutine's stack ends in one frame at most. */
	THREAD_START_FRAMES = 2,
	NAP_NS = 500000,
	/* It gives up once both have passed. */
	PATIENCE_SECONDS = 3,
	LEAST_ROUNDS = 100,
	/* So many stops of running threads must have failed too, if there are any. */
	LEAST_SAMPLES = 5000,
};

struct search {
	struct luge_process *process;
	struct luge_stack_reader *stacks;
	struct luge_map rejected; /* the sleeps that a stop has shown to be unsafe */
	size_t samples;
};

/* The C library's own locks, and its wait for a change of user, sleep with a private value. */
static bool is_programs_wait(const struct luge_thread_place *place)
{
	unsigned operation = (unsigned)place->arguments[1];

	if (place->call != SYS_futex)
		return luge_wait_kind_of(place) != LUGE_WAIT_FRAGILE;
	if ((operation & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET)
		return true;
	return (operation & FUTEX_CMD_MASK) == FUTEX_WAIT &&
	       (!(uint32_t)place->arguments[2] || !(operation & FUTEX_PRIVATE_FLAG));
}

/* An allocator may sleep for a lock of its own, but has no reason for any other wait. */
static bool may_be_allocators_wait(const struct luge_thread_place *place)
{
	return place->call == SYS_futex || place->call == SYS_nanosleep ||
	       place->call == SYS_clock_nanosleep || place->call == SYS_restart_syscall;
}

/* Where the executable has the allocator, only names can tell that from the rest of it. */
static bool may_be_in_own_allocator(const struct luge_stack_reader *stacks,
				    const struct luge_thread_place *place)
{
	if (!luge_object_symbol(stacks->objects->executable, "calloc"))
		return false;
	for (size_t i = 0; may_be_allocators_wait(place) && i < stacks->frames.count; i++) {
		const struct luge_stack_frame *frame = &stacks->frames.items[i];
		const char *symbol = luge_stack_symbol(stacks, frame);

		if (frame->object == stacks->objects->executable &&
		    (!symbol || strcasestr(symbol, "alloc") || strcasestr(symbol, "free")))
			return true;
	}
	return place->call < 0;
}

static bool is_executables_start(const struct luge_stack_reader *stacks,
				 const struct luge_stack_frame *frame)
{
	const struct luge_object *executable = stacks->objects->executable;
	const ElfW(Ehdr) *header = (const void *)executable->file.image.file;

	return frame->pc - (executable->load_bias + header->e_entry) < START_CODE_BYTES;
}

/* The main stack grows. Another thread's ends at its descriptor, and begins with its mapping. */
static bool has_room(struct search *search, const struct luge_stop *stop, bool is_main)
{
	uint64_t sp = stop->registers.rsp, descriptor = stop->registers.fs_base;
	const struct luge_region *region = luge_process_region(search->process, sp);

	if (!region) {
		luge_process_read_regions(search->process);
		region = luge_process_region(search->process, sp);
	}
	if (!region || is_main)
		return region && !strcmp(region->name, "[stack]");
	return sp < descriptor && descriptor < region->high && sp - region->low >= STACK_ROOM_BYTES;
}

/*
 * From the inside out, the stack must have: the C library, but only in a wait that the program has
 * asked for; the program's code and nothing else; and the C library's start of the thread.
 */
static bool is_safe(struct search *search, const struct luge_stop *stop)
{
	struct luge_thread_place place = luge_stop_place(stop);
	const struct luge_stack_frame *frames;
	size_t first = 0, end, start_frames = 0;
	bool is_main;

	if (place.call >= 0 && !is_programs_wait(&place))
		return false;
	luge_stack_read(search->stacks, stop);
	frames = search->stacks->frames.items;
	end = search->stacks->frames.count;
	for (size_t i = 1; i < end; i++) {
		if (frames[i].is_interrupted)
			return false;
	}
	is_main = end && is_executables_start(search->stacks, &frames[end - 1]);
	for (end -= is_main; end && luge_frame_is_in(&frames[end - 1], LUGE_OBJECT_LIBC); end--)
		start_frames++;
	/* The wait may be one that an earlier recording has wrapped. */
	while (place.call >= 0 && first < end &&
	       (luge_frame_is_in(&frames[first], LUGE_OBJECT_LIBC) ||
		luge_frame_is_in(&frames[first], LUGE_OBJECT_AGENT)))
		first++;
	if (first == end || start_frames < (is_main ? 1 : THREAD_START_FRAMES))
		return false;
	for (size_t i = first; i < end; i++) {
		if (!luge_frame_is_in(&frames[i], LUGE_OBJECT_PROGRAM))
			return false;
	}
	return has_room(search, stop, is_main) && !luge_stop_is_in_sequence(stop) &&
	       !may_be_in_own_allocator(search->stacks, &place);
}

/* A sleeper is stopped only if that does it no harm, and only once in the same place. */
static bool try_thread(struct search *search, struct luge_stop *stop, pid_t tid,
		       enum luge_wait_kind wanted, bool takes_runners)
{
	struct luge_thread_place place;
	bool is_asleep = luge_thread_place(search->process, tid, &place);
	uint64_t key = luge_hash_bytes(place.sp, &place.pc, sizeof(place.pc)) | 1;
	struct luge_thread_status status;

	if (is_asleep ? luge_wait_kind_of(&place) != wanted || !is_programs_wait(&place) ||
				luge_map_find(&search->rejected, key)
		      : !takes_runners)
		return false;
	status = luge_thread_status(search->process->pid, tid);
	if ((status.state != 'R' && status.state != 'S') || luge_thread_is_luges(&status) ||
	    !luge_stop_begin(stop, search->process, tid))
		return false;
	if (is_safe(search, stop))
		return true;
	if (is_asleep && luge_stop_place(stop).call >= 0 && stop->registers.rsp == place.sp)
		luge_check_alloc(luge_map_insert(&search->rejected, key));
	search->samples += !is_asleep;
	luge_stop_end(stop);
	return false;
}

static bool try_threads(struct search *search, struct luge_stop *stop)
{
	luge_thread_ids threads = luge_process_threads(search->process);
	bool is_found = false;

	for (size_t i = 0; i < threads.count && !is_found; i++)
		is_found = try_thread(search, stop, threads.items[i], LUGE_WAIT_RESUMES, false);
	for (size_t i = 0; i < threads.count && !is_found; i++)
		is_found = try_thread(search, stop, threads.items[i], LUGE_WAIT_RESTARTS, true);
	free(threads.items);
	return is_found;
}

void luge_safe_point_find(struct luge_stop *stop, struct luge_process *process,
			  struct luge_stack_reader *stacks)
{
	struct search search = {process, stacks, {.allocator = &luge_libc_allocator}, 0};
	uint64_t deadline_ns = luge_now_ns(CLOCK_MONOTONIC) + PATIENCE_SECONDS * LUGE_NS_PER_SECOND;

	for (size_t rounds = 0, earlier_samples = 0; !try_threads(&search, stop); rounds++) {
		bool is_sampling =
			search.samples > earlier_samples && search.samples < LEAST_SAMPLES;

		earlier_samples = search.samples;
		luge_process_check_alive(process);
		if (!is_sampling && rounds >= LEAST_ROUNDS &&
		    luge_now_ns(CLOCK_MONOTONIC) > deadline_ns)
			luge_process_refuse(
				process,
				"none of its threads came to a point that is safe for loading the agent: outside the C library, the loader, allocators, signal handlers and coroutines; try again when it is idle, or " LUGE_RESTART_ADVICE);
		nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
	}
	luge_map_release(&search.rejected);
}
