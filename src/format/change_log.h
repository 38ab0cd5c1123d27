/*
 * The change log: a run's patch changes in bounded space, as a summary of the older ones and then
 * the latest in full. It leaves out LUGE_CHANGE_LLVM. docs/format.md is the specification.
 */
#pragma once

#include "base/bytes.h"
#include "format/layout.h"

/* The periods for which one function was disabled: unpatched or muted. */
struct luge_disabled_summary {
	uint32_t reason;        /* LUGE_CHANGE_UNPATCHED or MUTED while disabled; otherwise 0 */
	uint32_t reasons;       /* a bit for the reason of each period that has ended */
	uint64_t period_count;  /* periods that have ended */
	uint64_t first_ticks;   /* when the first of them began */
	uint64_t total_ticks;   /* their total length */
	uint64_t changed_ticks; /* the time of the function's latest change */
};

/* Functions with ids from `first` up to `end`, which all have the same summary. */
struct luge_disabled_range {
	uint32_t first;
	uint32_t end;
	struct luge_disabled_summary state;
};

/* Zero it and set the allocator to begin. */
struct luge_change_summary {
	struct luge_allocator *allocator;
	uint64_t record_count;
	uint64_t last_ticks; /* the time of the latest change */
	uint64_t is_off;
	uint64_t off_count; /* off periods, including one that has not ended */
	uint64_t first_off_ticks;
	uint64_t total_off_ticks;               /* of the periods that have ended */
	uint64_t changed_ticks;                 /* when `is_off` last changed */
	struct luge_disabled_summary *disabled; /* by function id */
	size_t disabled_count;
};

void luge_change_summary_release(struct luge_change_summary *summary);

/* Returns 0, or -ENOMEM with the summary unchanged. */
int luge_change_summary_add(struct luge_change_summary *summary,
			    const struct luge_patch_change *record);

void luge_change_summary_write(const struct luge_change_summary *summary, struct luge_bytes *out);
/*
 * Both take untrusted bytes, and set `input->failed` if they are malformed.
 * luge_change_summary_read() reads all but the functions' summaries. Those follow as ranges, since
 * a few bytes can name millions of functions: begin with a zeroed range, and call
 * luge_disabled_range_read() until it returns false.
 */
void luge_change_summary_read(struct luge_change_summary *summary, struct luge_input *input);
bool luge_disabled_range_read(struct luge_disabled_range *range, struct luge_input *input);

/* Each record is coded against the one before, and the first against the summary's `last_ticks`. */
void luge_patch_change_write(const struct luge_patch_change *record, uint64_t previous_ticks,
			     struct luge_bytes *out);
struct luge_patch_change luge_patch_change_read(struct luge_input *input, uint64_t previous_ticks);

/*
 * The word with which the agent commits a mapped log: the log's checksum, then its size, and in the
 * lowest bit the area that contains it. The word is 0 before the first commit.
 */
uint64_t luge_change_log_commit(const void *log, size_t bytes, unsigned area);

static inline size_t luge_change_log_bytes(uint64_t commit)
{
	return (uint32_t)commit >> 1;
}

static inline unsigned luge_change_log_area(uint64_t commit)
{
	return commit & 1;
}
