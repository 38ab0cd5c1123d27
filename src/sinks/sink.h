/* Where a trace's bytes go. One call at a time, with signals blocked. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "format/layout.h"

struct luge_sink;

/* Those that can fail return 0, or a negative errno value with the sink's `failure` set. */
struct luge_sink_ops {
	int (*write)(struct luge_sink *sink, uint64_t offset, const void *data, size_t bytes);
	/*
	 * Gives a range storage, so that stores to it cannot fail, and maps it: in place of what
	 * is at *address, or anywhere if that is NULL. The offset is a multiple of the page size.
	 */
	int (*map)(struct luge_sink *sink, uint64_t offset, size_t bytes, void **address);
	/* Reopens the object if the program has closed its descriptor, where that is possible. */
	void (*retain)(struct luge_sink *sink);
	/* Closes the object; mappings stay valid. With `discard`, the object is deleted. */
	void (*close)(struct luge_sink *sink, bool discard);
};

struct luge_sink {
	const struct luge_sink_ops *ops;
	const char *name; /* for messages */
	enum luge_stop_cause failure;
};
