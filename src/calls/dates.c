#include "calls/dates.h"

size_t luge_dates_write(const struct luge_calls *calls, uint64_t entry_count, uint8_t *out)
{
	const struct luge_stack *own = &calls->stacks.own;
	uint8_t *end = luge_varint_write(out, calls->last_ticks);

	end = luge_varint_write(end, entry_count);
	end = luge_varint_write(end, calls->paused_ticks);
	end = luge_varint_write(end, own->depth);
	for (size_t depth = 1; depth <= own->depth; depth++) {
		const struct luge_frame *frame = &own->frames[depth];

		end = luge_varint_write(end,
					2 * luge_calls_age_of(calls, frame) + frame->is_entered);
	}
	return (size_t)(end - out);
}

bool luge_dates_read(struct luge_input *input, struct luge_dates *dates)
{
	uint64_t frame_count;

	dates->ticks = luge_input_varint(input);
	dates->entry_count = luge_input_varint(input);
	dates->paused_ticks = luge_input_varint(input);
	frame_count = luge_input_varint(input);
	dates->frame_count = (size_t)frame_count;
	return !input->failed && frame_count <= LUGE_CHECKPOINT_MAX_SLOTS;
}

struct luge_frame_age luge_dates_read_age(struct luge_input *input)
{
	uint64_t stamp = luge_input_varint(input);

	return (struct luge_frame_age){stamp / 2, stamp % 2};
}
