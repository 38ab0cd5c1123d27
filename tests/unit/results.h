/* What each analysis makes of a recording, as a list of numbers that can be compared. */
#pragma once

#include "lib/reader/query.h"

enum {
	SLOWEST_COUNT = 5,
	LAST_COUNT = 25,
};

/* A value of `min_part_slots`. */
#define NO_PARTS (UINT64_C(1) << 60)

/* The function whose slowest calls are found. */
#define SLOWEST_FUNCTION "e"

enum subject {
	SUBJECT_FUNCTIONS,
	SUBJECT_CALLERS,
	SUBJECT_TOGETHER,
	SUBJECT_THREADS,
	SUBJECT_TREE,
	SUBJECT_SLOWEST,
	SUBJECT_LAST,
	SUBJECT_COUNT,
};

struct fact {
	const char *name;
	uint64_t value;
};

struct facts {
	struct fact *items;
	size_t count;
};

/* Make it static: the first results_clear() allocates all its memory, which it keeps. */
struct results {
	struct facts basics;  /* what a plain walk can also tell */
	struct facts details; /* the rest */
};

void results_clear(struct results *results);

/* Replaces the results with those of the subject's analysis. Returns its error. */
int results_of_analysis(struct results *results, struct luge_reading *reading,
			enum subject subject);
/* Works out the basics of each subject in the simplest way, from one walk. */
void results_of_walk(struct results results[SUBJECT_COUNT], struct luge_reading *reading);

/* Fails the test at the first difference. `what` says which case it is. */
void assert_same_facts(const struct facts *a, const struct facts *b, const char *what);
