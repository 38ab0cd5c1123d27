#include "lib/reader/splice.h"

#include <stdlib.h>

#include "lib/reader/frames.h"

static const struct luge_stack *next_stack(const struct luge_stacks *stacks,
					   const struct luge_stack *stack)
{
	return luge_stacks_above(stacks, stack ? stack->range.high : 0);
}

bool luge_walker_is_settled(const struct walker *walker)
{
	const struct luge_calls *calls = walker->calls;

	for (const struct luge_stack *stack = NULL; (stack = next_stack(&calls->stacks, stack));) {
		if (stack->depth || luge_stack_is_coroutine(stack))
			return false;
	}
	return !calls->current->id && !calls->stacks.dormant.count && !calls->change_count &&
	       !calls->checkpoint_slots_left && !walker->captures.waiting_count &&
	       !walker->sequel.sp && !walker->has_missed_sequel &&
	       !walker->annotations.draft_count &&
	       walker->running.now_ns <= walker->selection.to_ns;
}

static uint64_t hash_range(uint64_t hash, const struct luge_stack *stack)
{
	const uint64_t bounds[] = {stack->range.low, stack->range.high};

	return luge_hash_bytes(hash, bounds, sizeof(bounds));
}

uint64_t luge_walker_fingerprint(const struct walker *walker, uint64_t sequence)
{
	const struct luge_stacks *stacks = &walker->calls->stacks;
	const uint64_t state[] = {
		sequence,
		walker->running.now_ns,
		walker->own.depth,
		walker->in_pause,
		walker->thread_has_ended,
		LUGE_MIN(walker->period, walker->trace->off_periods.count),
		walker->is_off,
		walker->function_change,
		walker->calls->is_changing,
	};
	uint64_t hash = hash_range(luge_hash_bytes(0, state, sizeof(state)), &stacks->own);

	for (const struct luge_stack *stack = NULL; (stack = next_stack(stacks, stack));)
		hash = hash_range(hash, stack);
	for (size_t depth = 1; depth <= stacks->own.depth; depth++) {
		const struct luge_frame *frame = &stacks->own.frames[depth];
		const uint64_t members[] = {frame->sp, frame->function, frame->state, frame->is_cut,
					    frame->tail_callers};

		hash = luge_hash_bytes(hash, members, sizeof(members));
	}
	return hash;
}

struct luge_splice luge_walker_inherit(struct walker *part, uint64_t sequence)
{
	struct stack_state *own = &part->own;

	for (uint32_t depth = 1; depth <= own->depth; depth++) {
		struct frame *frame = &own->frames[depth];

		free(frame->capture);
		frame->capture = NULL;
		frame->entered = false;
		frame->start_ns = now_in_window(part);
		frame->unpaused_start_ns = unpaused_now_ns(part);
		frame->paused_before_ns = part->running.paused_ns;
		frame->children_ns = 0;
		frame->self_wait = frame->children_wait = (struct luge_wait){0};
		frame->position = sequence;
	}
	part->inherited_count = own->unannounced = own->depth;
	part->paused_ticks = 0;
	part->output->findings.totals = (struct luge_totals){0};
	part->output->slots_read = 0;
	luge_walker_announce(part, own);
	return (struct luge_splice){luge_walker_fingerprint(part, sequence), part->running};
}

/* `lead` is how far the walker's totals are ahead of the part's. The sums may wrap. */
static struct luge_running_totals shifted(struct luge_running_totals totals,
					  const struct luge_running_totals *lead)
{
	totals.calls_seen += lead->calls_seen;
	totals.paused_ns += lead->paused_ns;
	totals.all_paused_ns += lead->all_paused_ns;
	return totals;
}

static void leave_ended(struct walker *walker, struct inherited_end *ended,
			const struct luge_running_totals *lead)
{
	struct frame *frame = &walker->own.frames[walker->own.depth];

	frame->children_ns += ended->children_ns;
	luge_wait_add(&frame->self_wait, ended->self_wait);
	luge_wait_add(&frame->children_wait, ended->children_wait);
	frame->hidden_above = 0;
	walker->running = shifted(ended->totals, lead);
	walker->position = ended->position;
	walker->is_off = ended->is_off;
	walker->arriving = ended->capture;
	ended->capture = NULL;
	luge_walker_leave(walker, &walker->calls->stacks.own, ended->end);
	free(walker->arriving);
	walker->arriving = NULL;
}

static bool adopt(struct walker *walker, struct frame *open, const struct luge_running_totals *lead)
{
	struct luge_function_info *info = luge_function_info_of(walker->infos, open->id);
	struct frame *frame = info ? luge_walker_push(walker, &walker->own, open->id, info) : NULL;

	if (!frame)
		return luge_output_check(walker->output, -ENOMEM);
	frame->start_ns = open->start_ns;
	frame->unpaused_start_ns = open->unpaused_start_ns - lead->all_paused_ns;
	frame->paused_before_ns = open->paused_before_ns + lead->paused_ns;
	frame->calls_before = open->calls_before + lead->calls_seen;
	frame->position = open->position;
	frame->entered = open->entered;
	frame->capture = open->capture;
	open->capture = NULL;
	return true;
}

static void take_frames(struct walker *walker, struct walker *part,
			const struct luge_running_totals *lead)
{
	for (size_t i = 0; i < part->inherited_ends.count; i++)
		leave_ended(walker, &part->inherited_ends.items[i], lead);
	for (uint32_t depth = 0; depth <= part->own.depth; depth++) {
		struct frame *open = &part->own.frames[depth];

		if (walker->output->error ||
		    (depth > part->inherited_count && !adopt(walker, open, lead)))
			return;
		walker->own.frames[depth].children_ns += open->children_ns;
		luge_wait_add(&walker->own.frames[depth].self_wait, open->self_wait);
		luge_wait_add(&walker->own.frames[depth].children_wait, open->children_wait);
		walker->own.frames[depth].hidden_above = open->hidden_above;
	}
	walker->own.filter_depth = part->own.filter_depth;
	walker->own.inside_depth = part->own.inside_depth;
}

void luge_walker_take_over(struct walker *walker, struct walker *part,
			   const struct luge_splice *splice)
{
	struct luge_calls *calls = walker->calls;
	struct luge_running_totals lead = {
		.calls_seen = walker->running.calls_seen - splice->totals.calls_seen,
		.paused_ns = walker->running.paused_ns - splice->totals.paused_ns,
		.all_paused_ns = walker->running.all_paused_ns - splice->totals.all_paused_ns,
	};

	if (!luge_walker_stack(walker, &calls->stacks.own))
		return;
	if (part->own.capacity)
		take_frames(walker, part, &lead);
	walker->calls = part->calls;
	walker->calls->observer = &walker->observer;
	part->calls = calls;

	walker->running = shifted(part->running, &lead);
	walker->position = part->position;
	walker->paused_ticks += part->paused_ticks;
	walker->counted_ticks = part->counted_ticks;
	walker->thread_findings.is_too_deep |= part->thread_findings.is_too_deep;
	walker->follows_loss |= part->follows_loss;
	walker->in_pause = part->in_pause;
	walker->thread_has_ended = part->thread_has_ended;
	walker->thread_end_ns = part->thread_end_ns;
	walker->period = part->period;
	walker->is_off = part->is_off;
	walker->function_change = part->function_change;
	luge_walker_announce(walker, &walker->own);
}
