/*
 * Hands memory objects to `luge collect`. Those that return int give 0, or a negative errno value
 * after logging the cause, once for a process and all its forked children. Callers block signals.
 */
#pragma once

#include "options/output_path.h"
#include "sinks/memory_sink.h"

/* Publishes this process's trace, which goes on growing. `pattern` gives the socket's path. */
int luge_publish_trace(struct luge_memory_sink *object, const char *pattern,
		       const struct luge_output_facts *facts);

/* Whether the trace was published. Its snapshots then go the same way. */
bool luge_publish_is_chosen(void);

/* Creates an object that is written first, and published once it is complete. It logs nothing. */
int luge_publish_prepare(struct luge_memory_sink *object, const char *name);
/* The caller still closes the sink. */
int luge_publish_complete(const struct luge_memory_sink *object);
