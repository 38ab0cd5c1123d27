#include "lib/reader/sequels.h"

/* Of a chain of tail calls, the outermost is left last, and is the one that is ranked. */
void luge_walker_await_sequel(struct walker *walker, const struct frame *frame, uint64_t sp)
{
	if (frame->entered && sp >= walker->sequel.sp)
		walker->sequel =
			(struct pending_sequel){.sp = sp,
						.at_ns = now_in_window(walker),
						.paused_before_ns = walker->running.paused_ns,
						.position = walker->position,
						.function = frame->function};
}

void luge_walker_end_sequel(struct walker *walker, uint64_t now_ns)
{
	const struct pending_sequel *sequel = &walker->sequel;
	uint64_t ns = in_window(walker, now_ns) - sequel->at_ns -
		      (walker->running.paused_ns - sequel->paused_before_ns);

	if (sequel->sp && ns >= LUGE_SEQUEL_MIN_NS)
		give(walker, (struct luge_item){.kind = LUGE_ITEM_SEQUEL,
						.function = sequel->function,
						.position = sequel->position,
						.at_ns = sequel->at_ns,
						.sequel_ns = ns});
	walker->sequel.sp = 0;
}
