#include "queue/cursor.h"
#include "trace/trace.h"

static struct luge_header *counting_header;

void luge_trace_count_lost_in(struct luge_header *header)
{
	counting_header = header;
}

void luge_trace_count_lost(void)
{
	size_t index = (size_t)(luge_hash((uintptr_t)&luge_cursor, 16) % LUGE_LOST_COUNTERS);

	if (counting_header)
		atomic_fetch_add_explicit(&counting_header->lost[index].events, 1,
					  memory_order_relaxed);
}
