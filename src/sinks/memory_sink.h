/*
 * A sink that is an anonymous memory object. The object has its full size from the start and is
 * paid for as it fills, so it needs no descriptor to grow: new mappings are made from old ones.
 */
#pragma once

#include "os/system.h"
#include "sinks/sink.h"

enum {
	LUGE_OBJECT_NAME_BYTES = 200, /* fits a memfd's name, and a file's with suffixes */
};

struct luge_memory_sink {
	struct luge_sink sink;
	int fd; /* for the collector, for live tools, and for kernels that cannot do without */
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

/* Once, before any write. `cause` is the failure at that size; RLIMIT_FSIZE may come first. */
int luge_memory_sink_set_size(struct luge_memory_sink *memory, uint64_t bytes,
			      enum luge_stop_cause cause);

/* The descriptor, or -EBADF if the program has closed it. */
int luge_memory_sink_descriptor(const struct luge_memory_sink *memory);
