#include "format/change_log.h"

#include <errno.h>
#include <string.h>

#include "format/chunk.h"

#define SUMMARY_FIELDS(summary)                                                              \
	{&(summary)->record_count, &(summary)->last_ticks,      &(summary)->is_off,          \
	 &(summary)->off_count,    &(summary)->first_off_ticks, &(summary)->total_off_ticks, \
	 &(summary)->changed_ticks}
#define DISABLED_FIELDS(disabled)                                                       \
	{&(disabled)->period_count, &(disabled)->first_ticks, &(disabled)->total_ticks, \
	 &(disabled)->changed_ticks}

static bool has_range(uint32_t reason)
{
	return reason >= LUGE_CHANGE_UNPATCHED && reason <= LUGE_CHANGE_PATCHED;
}

/* Returns 0 if the counter was reset in between. */
static uint64_t ticks_between(uint64_t earlier, uint64_t later)
{
	return later - LUGE_MIN(earlier, later);
}

static bool are_function_ids(uint64_t first, uint64_t count)
{
	return first <= LUGE_FUNCTION_ID_LIMIT && count <= LUGE_FUNCTION_ID_LIMIT - first;
}

static int reserve_disabled(struct luge_change_summary *summary, uint64_t first, uint64_t count)
{
	if (!are_function_ids(first, count))
		return -EBADMSG;
	return luge_reserve(summary->allocator, (void *)&summary->disabled,
			    &summary->disabled_count, (size_t)(first + count),
			    sizeof(*summary->disabled));
}

void luge_change_summary_release(struct luge_change_summary *summary)
{
	luge_release(summary->allocator, summary->disabled,
		     summary->disabled_count * sizeof(*summary->disabled));
	*summary = (struct luge_change_summary){.allocator = summary->allocator};
}

static void change_disabled(struct luge_disabled_summary *disabled,
			    const struct luge_patch_change *record)
{
	if (disabled->reason) {
		disabled->reasons |= 1U << disabled->reason;
		disabled->total_ticks += ticks_between(disabled->changed_ticks, record->ticks);
		if (!disabled->period_count++)
			disabled->first_ticks = disabled->changed_ticks;
	}
	disabled->reason = record->reason == LUGE_CHANGE_PATCHED ? 0 : record->reason;
	disabled->changed_ticks = record->ticks;
}

static void switch_recording(struct luge_change_summary *summary, bool is_off, uint64_t ticks)
{
	if (is_off == summary->is_off)
		return;
	if (!is_off)
		summary->total_off_ticks += ticks_between(summary->changed_ticks, ticks);
	else if (!summary->off_count++)
		summary->first_off_ticks = ticks;
	summary->is_off = is_off;
	summary->changed_ticks = ticks;
}

int luge_change_summary_add(struct luge_change_summary *summary,
			    const struct luge_patch_change *record)
{
	if (has_range(record->reason)) {
		if (reserve_disabled(summary, record->first_function, record->function_count) < 0)
			return -ENOMEM;
		for (size_t i = 0; i < record->function_count; i++)
			change_disabled(&summary->disabled[record->first_function + i], record);
	} else if (record->reason == LUGE_CHANGE_OFF || record->reason == LUGE_CHANGE_ON) {
		switch_recording(summary, record->reason == LUGE_CHANGE_OFF, record->ticks);
	}
	summary->record_count++;
	summary->last_ticks = record->ticks;
	return 0;
}

static void write_disabled(const struct luge_disabled_summary *disabled, size_t first, size_t count,
			   struct luge_bytes *out)
{
	const uint64_t *fields[] = DISABLED_FIELDS(disabled);

	luge_bytes_put_varint(out, count);
	luge_bytes_put_varint(out, first);
	luge_bytes_put_varint(out, disabled->reason);
	luge_bytes_put_varint(out, disabled->reasons);
	for (size_t i = 0; i < LUGE_COUNT_OF(fields); i++)
		luge_bytes_put_varint(out, *fields[i]);
}

void luge_change_summary_write(const struct luge_change_summary *summary, struct luge_bytes *out)
{
	const uint64_t *fields[] = SUMMARY_FIELDS(summary);

	for (size_t i = 0; i < LUGE_COUNT_OF(fields); i++)
		luge_bytes_put_varint(out, *fields[i]);
	for (size_t first = 0, end = 1; first < summary->disabled_count; first = end++) {
		const struct luge_disabled_summary *disabled = &summary->disabled[first];

		while (end < summary->disabled_count &&
		       !memcmp(disabled, &summary->disabled[end], sizeof(*disabled)))
			end++;
		if (disabled->reason || disabled->period_count)
			write_disabled(disabled, first, end - first, out);
	}
	luge_bytes_put_varint(out, 0);
}

void luge_change_summary_read(struct luge_change_summary *summary, struct luge_input *input)
{
	uint64_t *fields[] = SUMMARY_FIELDS(summary);

	for (size_t i = 0; i < LUGE_COUNT_OF(fields); i++)
		*fields[i] = luge_input_varint(input);
}

bool luge_disabled_range_read(struct luge_disabled_range *range, struct luge_input *input)
{
	struct luge_disabled_summary *disabled = &range->state;
	uint64_t *fields[] = DISABLED_FIELDS(disabled);
	uint64_t count = luge_input_varint(input);
	uint64_t first;

	if (!count)
		return false;
	first = luge_input_varint(input);
	disabled->reason = (uint32_t)luge_input_varint(input);
	disabled->reasons = (uint32_t)luge_input_varint(input);
	for (size_t i = 0; i < LUGE_COUNT_OF(fields); i++)
		*fields[i] = luge_input_varint(input);
	if (first < range->end || !are_function_ids(first, count) ||
	    (disabled->reason && disabled->reason != LUGE_CHANGE_UNPATCHED &&
	     disabled->reason != LUGE_CHANGE_MUTED))
		input->failed = true;
	range->first = (uint32_t)first;
	range->end = (uint32_t)(first + count);
	return !input->failed;
}

void luge_patch_change_write(const struct luge_patch_change *record, uint64_t previous_ticks,
			     struct luge_bytes *out)
{
	luge_bytes_put_varint(out, record->reason);
	luge_bytes_put_varint(out, record->ticks - previous_ticks);
	if (has_range(record->reason)) {
		luge_bytes_put_varint(out, record->first_function);
		luge_bytes_put_varint(out, record->function_count);
	}
}

struct luge_patch_change luge_patch_change_read(struct luge_input *input, uint64_t previous_ticks)
{
	struct luge_patch_change record = {.reason = (uint32_t)luge_input_varint(input)};

	record.ticks = previous_ticks + luge_input_varint(input);
	if (has_range(record.reason)) {
		record.first_function = (uint32_t)luge_input_varint(input);
		record.function_count = (uint32_t)luge_input_varint(input);
	}
	return record;
}

uint64_t luge_change_log_commit(const void *log, size_t bytes, unsigned area)
{
	return (uint64_t)luge_checksum(log, bytes) << 32 | (uint32_t)(bytes << 1 | area);
}
