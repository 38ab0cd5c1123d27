#include "command/export/lock_links.h"

#include <stdlib.h>

#include "lib/util/sorted.h"

struct search {
	struct luge_visitor visitor;
	struct luge_lock_links *links;
	const struct luge_recording *recording;
	const struct luge_tracefile *trace;
};

/* It is the same in all the files of one process, and never 0. */
static uint64_t key_of(const struct luge_tracefile *trace, uint32_t tid)
{
	const uint64_t identity[] = {trace->process.start_unix_ns, trace->process.pid, tid};

	return luge_hash_bytes(0, identity, sizeof(identity)) | 1;
}

/* Returns 0 unless the call waits for a lock whose holder is known. */
static uint64_t holder_of(const struct luge_recording *recording,
			  const struct luge_tracefile *trace, const struct luge_call *call)
{
	const struct luge_libcall *libcall = recording->functions.items[call->function].libcall;

	if (!libcall || !luge_libcall_takes_lock(libcall) || !call->capture ||
	    !luge_capture_holder(call->capture))
		return 0;
	return key_of(trace, luge_capture_holder(call->capture));
}

/* A thread that is not in the timeline has no link, nor has one whose id another has too. */
static bool can_link_to(const struct luge_lock_links *links, uint64_t holder)
{
	const uint32_t *count = luge_map_find(&links->walked_threads, holder);

	return count && *count == 1;
}

static void note_thread(struct luge_visitor *visitor, const struct luge_tracefile *trace,
			const struct luge_tracefile_thread *thread)
{
	struct search *search = LUGE_CONTAINER_OF(visitor, struct search, visitor);
	uint32_t *count = luge_check_alloc(
		luge_map_insert(&search->links->walked_threads, key_of(trace, thread->tid)));

	search->trace = trace;
	++*count;
}

static void note_call(struct luge_visitor *visitor, struct luge_call *call,
		      struct luge_call *parent)
{
	struct search *search = LUGE_CONTAINER_OF(visitor, struct search, visitor);
	uint64_t holder = holder_of(search->recording, search->trace, call);

	(void)parent;
	if (holder && call->entered)
		*LUGE_PUSH(&search->links->by_holder) = (struct luge_lock_link){
			++search->links->waits_seen, holder, call->start_ns + 1, call->thread->tid};
}

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int by_holder_and_time(const void *left, const void *right)
{
	const struct luge_lock_link *a = left, *b = right;

	if (a->holder != b->holder)
		return compare(a->holder, b->holder);
	return a->at_ns != b->at_ns ? compare(a->at_ns, b->at_ns) : compare(a->id, b->id);
}

static bool has_several_threads(const struct luge_recording *recording)
{
	for (size_t i = 0; i < recording->traces.count; i++) {
		if (recording->traces.items[i].threads.count > 1)
			return true;
	}
	return false;
}

void luge_lock_links_find(struct luge_lock_links *links, struct luge_session *session)
{
	struct search search = {.visitor = {.thread_begin = note_thread, .enter = note_call},
				.links = links,
				.recording = &session->recording};

	*links = (struct luge_lock_links){.walked_threads.allocator = &luge_libc_allocator};
	if (has_several_threads(&session->recording))
		luge_session_walk(session, &search.visitor);
	if (links->by_holder.count)
		qsort(links->by_holder.items, links->by_holder.count,
		      sizeof(*links->by_holder.items), by_holder_and_time);
	links->waits_seen = 0;
}

void luge_lock_links_release(struct luge_lock_links *links)
{
	free(links->by_holder.items);
	luge_map_release(&links->walked_threads);
}

uint64_t luge_lock_links_enter(struct luge_lock_links *links,
			       const struct luge_recording *recording,
			       const struct luge_tracefile *trace, const struct luge_call *call)
{
	uint64_t holder = holder_of(recording, trace, call);

	if (!holder || !call->entered)
		return 0;
	links->waits_seen++;
	return can_link_to(links, holder) ? links->waits_seen : 0;
}

struct luge_lock_link_range luge_lock_links_to(const struct luge_lock_links *links,
					       const struct luge_tracefile *trace,
					       const struct luge_tracefile_thread *holder)
{
	const struct luge_lock_link *all = links->by_holder.items;
	uint64_t key = key_of(trace, holder->tid);

	if (!all || !can_link_to(links, key))
		return (struct luge_lock_link_range){0};
	return (struct luge_lock_link_range){
		all + LUGE_COUNT_UP_TO(&links->by_holder, holder, key - 1),
		all + LUGE_COUNT_UP_TO(&links->by_holder, holder, key)};
}
