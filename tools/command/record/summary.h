/* Finds the traces that a run of `luge record` made, and adds them up. */
#pragma once

#include "command/record/child.h"
#include "lib/analysis/overhead.h"
#include "lib/recording/sampling.h"

struct luge_outcome {
	const char *program;
	char **flags;       /* those of luge record, which end where `arguments` begin */
	char **arguments;   /* ended by NULL */
	char *pattern;      /* the absolute LUGE_OUTPUT */
	const char *folder; /* as the user gave it; NULL if they gave a pattern */
	struct luge_child child;
	struct luge_attachment *attachment; /* in place of a child; or NULL */
	/* Set by luge_outcome_begin(). */
	uint64_t start_unix_ns;
	char run_id[sizeof("0123456789abcdef")];
	struct luge_map summed_files; /* by a hash of a path and how many processes it had */
};

/* Call it once the pattern is set, just before the program starts. It sets LUGE_RUN. */
void luge_outcome_begin(struct luge_outcome *outcome);

struct luge_run_summary {
	uint64_t runs; /* with --repeat, those that left traces; otherwise 0 */
	size_t traces;
	uint64_t processes;
	const char *sum_verb; /* NULL unless the traces are counts or profiles */
	uint64_t summed_calls;
	bool has_earlier_runs;
	size_t snapshots;
	size_t started_traces; /* whose recording was on at some time */
	size_t threads;
	uint64_t events;
	uint64_t overwritten_events;
	uint64_t lost_events;
	uint64_t bytes;
	uint64_t selected_functions;
	struct luge_overhead overhead;
	struct luge_sampling_summary sampling;
	uint64_t min_ns; /* its LUGE_MIN_TIME */
	bool has_suggested_names;
	bool has_budget;
	size_t muted_functions; /* the most that one process has */
	char *warning;          /* the first */
	char *own_path;         /* of the child's latest image */
	uint64_t own_start_unix_ns;
	bool own_has_ending;
	bool own_is_summed; /* and so has no single ending */
};

/* Adds the latest run to a summary, which begins as zeros. Its texts are to be freed. */
void luge_run_summarise(const struct luge_outcome *outcome, struct luge_run_summary *summary);
