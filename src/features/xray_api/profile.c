/* XRay's profile: a header, and for each thread a block with the figures of each path of calls. */
#include "features/xray_api/profile.h"

#include "base/map.h"
#include "calls/call_tree.h"
#include "clock/clock.h"
#include "features/xray_api/objects.h"
#include "record/process.h"

#define MAGIC UINT64_C(0x7872617970726f66)
#define VERSION UINT64_C(0x20180424)

enum {
	/* About the 32 MiB that LLVM's runtime allows itself. */
	PATHS_MAX = 1 << 20,
	/* What a thread's smallest tree weighs. */
	PATHS_PER_THREAD = 64,
};

struct header {
	uint64_t magic;
	uint64_t version;
	uint64_t unix_ns;
	uint64_t pid;
};

/* Each path follows as its ids from the leaf up, a zero, and its figures. */
struct block_header {
	uint32_t bytes;
	uint32_t number;
	uint64_t tid;
};

struct figures {
	uint64_t calls; /* that have ended */
	uint64_t ticks; /* with those of callees, as LLVM's runtime counts them */
};

struct path {
	struct luge_call_node node;
	struct figures figures;
	uint64_t entered_ticks;
};

struct thread {
	struct luge_call_tree tree;
	uint32_t tid;
	uint32_t open;           /* the path of the innermost open call; 0 is the root */
	uint32_t unlisted_depth; /* of the open calls inside that, for which there was no room */
};

static struct {
	struct luge_bytes threads;
	struct luge_map numbers; /* from a thread's serial to its index plus one */
	size_t path_count;
} profile;

static bool begin(const struct luge_xray_options *options, struct luge_allocator *allocator)
{
	(void)options;
	profile = (__typeof__(profile)){.threads.allocator = allocator,
					.numbers.allocator = allocator};
	return true;
}

static struct thread *thread_at(size_t index)
{
	return (struct thread *)(void *)profile.threads.data + index;
}

static size_t thread_count(void)
{
	return profile.threads.size / sizeof(struct thread);
}

static struct path *path_at(const struct thread *thread, uint32_t index)
{
	return (struct path *)thread->tree.nodes + index;
}

static struct thread *find_or_add_thread(const struct luge_thread_record *record)
{
	uint32_t *number = luge_map_find(&profile.numbers, record->serial);
	struct thread thread = {.tid = record->tid};

	if (!number && profile.path_count < PATHS_MAX) {
		profile.path_count += PATHS_PER_THREAD;
		number = luge_map_insert(&profile.numbers, record->serial);
	}
	if (number && !*number) {
		if (!luge_call_tree_init(&thread.tree, sizeof(struct path), 1,
					 profile.threads.allocator))
			luge_bytes_put(&profile.threads, &thread, sizeof(thread));
		if (thread_count() &&
		    thread_at(thread_count() - 1)->tree.nodes == thread.tree.nodes)
			*number = (uint32_t)thread_count();
		else
			luge_call_tree_release(&thread.tree, sizeof(struct path));
	}
	return number && *number ? thread_at(*number - 1) : NULL;
}

static bool enter(struct thread *thread, uint32_t id, uint64_t ticks)
{
	struct luge_call_node key = {thread->open, id};
	uint32_t index = luge_call_tree_find(&thread->tree, sizeof(struct path), key);

	if (!index && !thread->unlisted_depth && profile.path_count < PATHS_MAX) {
		index = luge_call_tree_add(&thread->tree, sizeof(struct path), key);
		profile.path_count++;
	}
	if (!index || thread->unlisted_depth) {
		thread->unlisted_depth++;
		return false;
	}
	thread->open = index;
	path_at(thread, index)->entered_ticks = ticks;
	return true;
}

/* Ends the innermost open call of the function, and those inside it. With no id, the innermost. */
static void leave(struct thread *thread, uint32_t id, uint64_t ticks)
{
	uint32_t ended = thread->open;

	if (thread->unlisted_depth) {
		thread->unlisted_depth--;
		return;
	}
	while (id && ended && path_at(thread, ended)->node.function != id)
		ended = path_at(thread, ended)->node.parent;
	/* A path comes after its parent. */
	while (ended && thread->open >= ended) {
		struct path *path = path_at(thread, thread->open);

		path->figures.calls++;
		path->figures.ticks +=
			(uint64_t)LUGE_MAX(luge_ticks_since(ticks, path->entered_ticks), 0);
		thread->open = path->node.parent;
	}
}

static bool feed(const struct luge_thread_record *record, const struct luge_slot *slots,
		 size_t count)
{
	struct thread *thread = NULL;
	bool is_whole = true;

	for (const struct luge_slot *slot = slots; slot < slots + count; slot++) {
		unsigned kind = luge_slot_kind(slot);
		uint32_t function = luge_slot_function(slot);
		uint32_t id = luge_slot_is_event(kind) ? luge_xray_id_of(function) : 0;
		bool is_conditional_tail =
			function == LUGE_FUNCTION_AT_SP &&
			(kind == LUGE_SLOT_TAIL_OUT || kind == LUGE_SLOT_TAIL_INTO);

		if (!id && !is_conditional_tail)
			continue;
		thread = thread ? thread : find_or_add_thread(record);
		if (!thread)
			return false;
		if (kind == LUGE_SLOT_ENTRY)
			is_whole &= enter(thread, id, luge_slot_ticks(slot));
		else
			leave(thread, id, luge_slot_ticks(slot));
	}
	return is_whole;
}

/* Returns the size of the paths, and writes them unless `out` is NULL. */
static size_t write_paths(const struct thread *thread, uint8_t *out)
{
	size_t bytes = 0;

	for (uint32_t leaf = 1; leaf < thread->tree.count; leaf++) {
		/* The root's id is the zero that ends the list. */
		for (uint32_t index = leaf, more = true; more; bytes += sizeof(uint32_t)) {
			const struct luge_call_node *node = &path_at(thread, index)->node;

			if (out)
				memcpy(out + bytes, index ? &node->function : &index,
				       sizeof(uint32_t));
			more = index;
			index = node->parent;
		}
		if (out)
			memcpy(out + bytes, &path_at(thread, leaf)->figures,
			       sizeof(struct figures));
		bytes += sizeof(struct figures);
	}
	return bytes;
}

static void add_block(struct luge_bytes *out, const struct thread *thread, uint32_t number)
{
	size_t bytes = sizeof(struct block_header) + write_paths(thread, NULL);
	struct block_header *block =
		bytes == (uint32_t)bytes ? luge_xray_buffer_add(out, bytes) : NULL;

	out->failed |= !block;
	if (!block)
		return;
	*block = (struct block_header){(uint32_t)bytes, number, thread->tid};
	write_paths(thread, (uint8_t *)(block + 1));
}

static void end(struct luge_bytes *out)
{
	uint32_t block_count = 0;

	for (size_t i = 0; i < thread_count(); i++) {
		struct thread *thread = thread_at(i);
		struct header *header = NULL;

		if (thread->tree.count > 1 && !block_count)
			header = luge_xray_buffer_add(out, sizeof(*header));
		if (header)
			*header = (struct header){MAGIC, VERSION, luge_clock_unix_ns(),
						  luge_process_id()};
		if (thread->tree.count > 1)
			add_block(out, thread, block_count++);
		luge_call_tree_release(&thread->tree, sizeof(struct path));
	}
	luge_bytes_release(&profile.threads);
	luge_map_release(&profile.numbers);
}

const struct luge_xray_format luge_xray_profile_format = {begin, feed, end};
