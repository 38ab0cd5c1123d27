/*
 * What a built-in mode gives to __xray_log_process_buffers(): its log, in XRay's own format. That
 * is made from the slots as they are drained, so it adds nothing to the hot path.
 */
#pragma once

#include "base/bytes.h"
#include "features/xray_api/abi.h"
#include "format/layout.h"
#include "options/xray_options.h"

/* The members run under one lock. They return false when they are out of memory. */
struct luge_xray_format {
	bool (*begin)(const struct luge_xray_options *options, struct luge_allocator *allocator);
	bool (*feed)(const struct luge_thread_record *thread, const struct luge_slot *slots,
		     size_t count);
	/* Puts the log in `out` with luge_xray_buffer_add(), and frees its own state. */
	void (*end)(struct luge_bytes *out);
};

/* Makes room for one more buffer, and returns that or NULL. */
void *luge_xray_buffer_add(struct luge_bytes *out, size_t bytes);

/* These three need the agent stack and the registry's lock. There is one log at a time. */

void luge_xray_buffers_begin(const struct luge_xray_format *format,
			     const struct luge_xray_options *options);
/* Adds what the threads have recorded so far, and lets the program read the log. */
void luge_xray_buffers_end(const struct luge_xray_format *format);
/* Frees a log that has ended. */
void luge_xray_buffers_drop(void);

luge_xray_iterator luge_xray_buffers_next;

/* For the feature's hooks. */
bool luge_xray_buffers_are_filling(void);
void luge_xray_buffers_feed(const struct luge_thread_record *thread, const struct luge_slot *slots,
			    size_t count);
void luge_xray_buffers_enter_process(void);
