#include "lib/analysis/stalls.h"

#include <stdlib.h>

#include "lib/recording/recording.h"

static uint64_t key_of(const struct luge_stall *stall)
{
	return (uint64_t)stall->caller << 32 | stall->function;
}

/* Of two that are equally long the earlier is kept, whichever is added first. */
static bool is_longer(const struct luge_episode *a, const struct luge_episode *b)
{
	if (luge_episode_ns(a) != luge_episode_ns(b))
		return luge_episode_ns(a) > luge_episode_ns(b);
	return a->start_ns < b->start_ns;
}

static int add(struct luge_stalls *stalls, struct luge_stall more)
{
	struct luge_stall *stall;
	uint32_t *number;

	stalls->numbers.allocator = &luge_libc_allocator;
	number = luge_map_find(&stalls->numbers, key_of(&more));
	if (!number) {
		if (LUGE_APPEND(&stalls->list, more) < 0)
			return -ENOMEM;
		number = luge_map_insert(&stalls->numbers, key_of(&more));
		if (!number)
			return -ENOMEM;
		*number = (uint32_t)stalls->list.count;
		return 0;
	}
	stall = &stalls->list.items[*number - 1];
	stall->calls += more.calls;
	stall->self_ns += more.self_ns;
	luge_wait_add(&stall->wait, more.wait);
	if (is_longer(&more.longest, &stall->longest))
		stall->longest = more.longest;
	return 0;
}

int luge_stalls_add_libcall(struct luge_stalls *stalls, const struct luge_item *leave,
			    struct luge_wait wait, const struct luge_capture *capture)
{
	struct luge_stall stall = {
		.function = leave->function,
		.caller = leave->leave.caller,
		.calls = 1,
		.self_ns = leave->leave.self_ns,
		.wait = wait,
		.longest = {.start_ns = leave->at_ns - leave->leave.duration_ns,
			    .end_ns = leave->at_ns},
	};

	if (capture) {
		stall.longest.has_subject = capture->argument_count;
		stall.longest.subject = capture->argument_count ? capture->arguments[0] : 0;
		stall.longest.holder = luge_capture_holder(capture);
		stall.longest.has_result = capture->has_result;
		stall.longest.result = capture->has_result ? capture->result : 0;
	}
	return add(stalls, stall);
}

int luge_stalls_add_waits(struct luge_stalls *stalls, uint32_t function, struct luge_wait wait)
{
	return add(stalls, (struct luge_stall){function, LUGE_NO_FUNCTION, .wait = wait});
}

int luge_stalls_offer_wait(struct luge_stalls *stalls, uint32_t function,
			   const struct luge_item *wait)
{
	struct luge_episode episode = {.start_ns = wait->at_ns,
				       .end_ns = wait->at_ns + luge_wait_ns(wait->wait)};

	return add(stalls, (struct luge_stall){function, LUGE_NO_FUNCTION, .longest = episode});
}

int luge_stalls_merge(struct luge_stalls *stalls, const struct luge_stalls *other,
		      const uint32_t *functions)
{
	int error = 0;

	for (size_t i = 0; i < other->list.count && !error; i++) {
		struct luge_stall more = other->list.items[i];

		more.function = functions[more.function];
		if (more.caller != LUGE_NO_FUNCTION)
			more.caller = functions[more.caller];
		error = add(stalls, more);
	}
	return error;
}

const struct luge_stall *luge_stalls_find(const struct luge_stalls *stalls,
					  const struct luge_stall *like)
{
	const uint32_t *number = luge_map_find(&stalls->numbers, key_of(like));

	return number ? &stalls->list.items[*number - 1] : NULL;
}

struct luge_wait luge_stalls_wait(const struct luge_stalls *stalls)
{
	struct luge_wait wait = {0};

	for (size_t i = 0; i < stalls->list.count; i++)
		luge_wait_add(&wait, stalls->list.items[i].wait);
	return wait;
}

void luge_stalls_release(struct luge_stalls *stalls)
{
	free(stalls->list.items);
	luge_map_release(&stalls->numbers);
}
