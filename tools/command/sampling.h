/* How every command says that times are sampled, and marks those that samples cannot resolve. */
#pragma once

#include "lib/recording/recording.h"
#include "lib/render/document.h"

/* What the mark before a figure means, as a sentence. */
#define LUGE_ROUGH_LEGEND "A " LUGE_ROUGH_MARK " marks a time that rests on only a few samples."

/* The value of the key "timing". */
static inline const char *luge_timing_name(bool is_sampled)
{
	return is_sampled ? "sampled" : "exact";
}

/* Each returns a clause to free, or NULL if it does not apply. */
/* "times are sampled every 100 us on average". */
char *luge_sampling_text(const struct luge_sampling_summary *sampling);
/* "the sampler was starved for ...". */
char *luge_starvation_text(const struct luge_sampling_summary *sampling);

/* Warns if a minimum duration, given while recording or reading, is too short to select by. */
void luge_sampling_check_min_time(uint64_t resolution_ns, uint64_t min_ns);

/* The field "sampling". */
void luge_sampling_add_field(const struct luge_sampling_summary *sampling,
			     struct luge_document *document);

/* A cell for a total or a self time. Text marks a sampled one that rests on few samples. */
void luge_sampling_sum_cell(const struct luge_sampling_summary *sampling, struct luge_table *table,
			    bool is_sampled, uint64_t ns);
