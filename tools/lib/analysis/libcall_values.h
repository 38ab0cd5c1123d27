/* The captures of a library call as values: its descriptor or lock, the holder, and the result. */
#pragma once

#include "lib/analysis/values.h"

/* What a subject is called: "fd", "mutex". It is NULL for LUGE_SUBJECT_NONE. */
const char *luge_subject_name(enum luge_libcall_subject subject);

/* A lock is given as its variable, "table" or "cache+0x28", where the binary has one. */
struct luge_value luge_subject_value(struct luge_recording *recording,
				     const struct luge_tracefile *trace,
				     enum luge_libcall_subject subject, uint64_t word);

/* The work of luge_values_of() for a library call that has a capture. */
struct luge_values luge_libcall_values(struct luge_recording *recording,
				       const struct luge_tracefile *trace,
				       const struct luge_call *call, unsigned parts);
