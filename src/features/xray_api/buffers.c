#include "features/xray_api/buffers.h"

#include "features/xray_api/objects.h"
#include "os/heap.h"
#include "os/lock.h"
#include "os/log.h"
#include "record/pool.h"
#include "record/process.h"

/* In the finished log, each buffer follows its size, and is padded to a multiple of that word. */
typedef uint64_t size_word;

static struct luge_lock lock;
static const struct luge_xray_format *_Atomic filling;
/* These three are under the lock. The program reads `finished` without it. */
static struct luge_heap heap;
static struct luge_bytes finished;
static bool is_short;

void *luge_xray_buffer_add(struct luge_bytes *out, size_t bytes)
{
	size_word *size = luge_bytes_extend(
		out, sizeof(size_word) + (size_t)luge_align_up(bytes, sizeof(size_word)));

	if (!size)
		return NULL;
	*size = bytes;
	return size + 1;
}

struct luge_xray_buffer luge_xray_buffers_next(struct luge_xray_buffer previous)
{
	size_t offset = 0;
	const size_word *size;

	if (previous.data)
		offset = (size_t)luge_align_up((uintptr_t)previous.data - (uintptr_t)finished.data +
						       previous.bytes,
					       sizeof(size_word));
	if (offset >= finished.size)
		return (struct luge_xray_buffer){0};
	size = (const void *)(finished.data + offset);
	return (struct luge_xray_buffer){size + 1, (size_t)*size};
}

/* In a forked child, another thread of the parent may have left the log half changed. */
void luge_xray_buffers_enter_process(void)
{
	static uint32_t process_id;

	if (process_id == luge_process_id())
		return;
	process_id = luge_process_id();
	if (!luge_lock_try(&lock)) {
		filling = NULL;
		finished = (struct luge_bytes){0};
	}
	lock = (struct luge_lock){0};
}

/* A child that has no trace was not told of the fork. */
static void lock_for_program(void)
{
	luge_xray_buffers_enter_process();
	luge_lock_acquire(&lock);
}

static void finish(void)
{
	const struct luge_xray_format *format = atomic_exchange(&filling, NULL);

	if (format)
		format->end(&finished);
}

static void clear(void)
{
	luge_bytes_release(&finished);
	finished = (struct luge_bytes){.allocator = &heap.allocator};
}

void luge_xray_buffers_begin(const struct luge_xray_format *format,
			     const struct luge_xray_options *options)
{
	luge_xray_objects_each_started(NULL, NULL);
	/* Earlier calls stay out of the log. */
	luge_pool_catch_up();
	lock_for_program();
	if (!finished.allocator)
		finished.allocator = luge_heap_init(&heap);
	finish();
	clear();
	is_short = !format->begin(options, &heap.allocator);
	filling = format;
	luge_lock_release(&lock);
}

void luge_xray_buffers_end(const struct luge_xray_format *format)
{
	if (filling != format)
		return;
	luge_pool_catch_up();
	lock_for_program();
	finish();
	if (is_short || finished.failed)
		luge_log(
			LUGE_LOG_WARN,
			"the buffers for __xray_log_process_buffers() lack calls, for want of memory; read luge's trace, which has them");
	luge_lock_release(&lock);
}

void luge_xray_buffers_drop(void)
{
	lock_for_program();
	if (finished.allocator)
		clear();
	luge_lock_release(&lock);
}

bool luge_xray_buffers_are_filling(void)
{
	return filling;
}

void luge_xray_buffers_feed(const struct luge_thread_record *thread, const struct luge_slot *slots,
			    size_t count)
{
	const struct luge_xray_format *format;

	if (!filling)
		return;
	luge_lock_acquire(&lock);
	format = filling;
	if (format && !format->feed(thread, slots, count))
		is_short = true;
	luge_lock_release(&lock);
}
