/*
 * A sink that is an anonymous memory object. The object has its full size from the start and takes
 * memory only as it fills, so it needs no descriptor to grow: new mappings are made from old ones.
 */
#pragma once

#include "os/system.h"
#include "sinks/sink.h"

enum {
	LUGE_OBJECT_NAME_BYTES = 200, /* fits a memfd's name, and a file's with suffixes */
};

struct luge_memory_sink {
	struct luge_sink sink;
	int fd; /* for the collector, live tools, and kernels that cannot alias a mapping */
	struct luge_file_identity identity;
	uint64_t size_bytes;
	enum luge_stop_cause cause_when_full;
	void *origin; /* a mapping of the first page, which also keeps the live lock */
	char *window; /* where writes go */
	uint64_t window_offset;
	char name[LUGE_OBJECT_NAME_BYTES];
};

/* These return 0 or a negative errno value. */

/* The object is empty, locked as live, and sealed against shrinking. */
int luge_memory_sink_create(struct luge_memory_sink *memory, const char *name);

/* Call once, before any write. `cause` is reported at that size, unless RLIMIT_FSIZE is lower. */
int luge_memory_sink_set_size(struct luge_memory_sink *memory, uint64_t bytes,
			      enum luge_stop_cause cause);

/* The descriptor, or -EBADF if the program has closed it. */
int luge_memory_sink_descriptor(const struct luge_memory_sink *memory);
