#include "lib/reader/output.h"

#include <stdlib.h>
#include <string.h>

int luge_output_batch(const struct luge_output *output, struct luge_batch *batch)
{
	*batch = (struct luge_batch){output->items, (size_t)(output->next - output->items)};
	return output->error;
}

void luge_output_clear(struct luge_output *output)
{
	while (output->copies.count)
		free(output->copies.items[--output->copies.count]);
	output->next = output->items;
}

void luge_output_release(struct luge_output *output)
{
	luge_output_clear(output);
	free(output->items);
	free((void *)output->copies.items);
	free(output->free_lanes.items);
	luge_findings_release(&output->findings);
}

int luge_output_reserve(struct luge_output *output, size_t count)
{
	size_t used = (size_t)(output->next - output->items);
	size_t capacity = (size_t)(output->end - output->items);

	if (!luge_output_check(output,
			       luge_reserve(&luge_libc_allocator, (void *)&output->items, &capacity,
					    used + count, sizeof(*output->items))))
		return output->error;
	output->next = output->items + used;
	output->end = output->items + capacity;
	return 0;
}

void *luge_output_copy(struct luge_output *output, const void *data, size_t bytes)
{
	void *copy = malloc(bytes);

	if (luge_output_check(output, copy ? LUGE_APPEND(&output->copies, copy) : -ENOMEM))
		return memcpy(copy, data, bytes);
	free(copy);
	return NULL;
}

uint32_t luge_output_take_lane(struct luge_output *output)
{
	return output->free_lanes.count ? output->free_lanes.items[--output->free_lanes.count]
					: ++output->lane_count;
}

void luge_output_give_lane(struct luge_output *output, uint32_t lane)
{
	if (lane)
		luge_output_check(output, LUGE_APPEND(&output->free_lanes, lane));
}
