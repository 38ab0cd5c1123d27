#include "queue/cursor.h"
#include "trace/trace.h"

/* Atomic so that it is read once: a signal handler's fork can clear it at any point. */
static struct luge_header *_Atomic counting_header;

void luge_trace_count_lost_in(struct luge_header *header)
{
	counting_header = header;
}

void luge_trace_count_lost(void)
{
	size_t index = (size_t)(luge_hash((uintptr_t)&luge_cursor, 16) % LUGE_LOST_COUNTERS);
	struct luge_header *header = counting_header;

	if (header)
		atomic_fetch_add_explicit(&header->lost[index].events, 1, memory_order_relaxed);
}
