/* A log of LLVM's XRay runtime, in basic or FDR mode, as a series of records. */
#pragma once

#include <string.h>

#include "format/slot.h"
#include "format/xray_layout.h"
#include "lib/util/array.h"

enum luge_xray_kind {
	/* These four are numbered as in both formats. */
	LUGE_XRAY_ENTRY,
	LUGE_XRAY_EXIT,
	LUGE_XRAY_TAIL_EXIT,
	LUGE_XRAY_ENTRY_WITH_ARGUMENTS,
	LUGE_XRAY_CUSTOM_EVENT,
	LUGE_XRAY_TYPED_EVENT,
	LUGE_XRAY_GAP,    /* at least one of the thread's records is missing here */
	LUGE_XRAY_THREAD, /* has only ids; threads are listed in the order in which they are first
			     met */
};

struct luge_xray_record {
	enum luge_xray_kind kind;
	uint32_t pid;
	uint32_t tid;
	uint32_t function; /* a packed id */
	uint64_t ticks;
	uint64_t arguments[LUGE_ARGUMENTS_MAX];
	uint32_t argument_count;
	uint16_t event_type;
	uint32_t event_bytes;
	const uint8_t *payload; /* the first LUGE_EVENT_MAX_BYTES of them */
};

struct luge_xray_sink {
	/* Each thread's records come in order. A negative result ends the reading. */
	int (*take)(struct luge_xray_sink *sink, const struct luge_xray_record *record);
};

struct luge_xray_log {
	int fd;
	bool is_fdr;
	bool has_whole_extents;
	uint64_t file_bytes;
	uint64_t modified_unix_ns;
	uint64_t ticks_per_second; /* 0 if the runtime could not tell */
	uint8_t *window;
	uint64_t window_offset;
	size_t window_bytes;
	uint64_t damaged_bytes;
	uint64_t first_damage; /* an offset */
	bool is_cut;
	struct luge_bytes warnings; /* terminated sentences */
};

/*
 * Whether the file begins like a log of any mode or version. The formats have no magic number, so
 * one that the user did not name must show more than that.
 */
bool luge_xray_is_log(const char *path, bool is_named);

/* Returns 0, or a negative errno value with a problem. Close it in either case. */
int luge_xray_log_open(struct luge_xray_log *log, const char *path, struct luge_problem *problem);
void luge_xray_log_close(struct luge_xray_log *log);

void luge_xray_log_warn(struct luge_xray_log *log, const char *format, ...) LUGE_PRINTF(2, 3);

/* The rest is for the parsers. */

/* At most a record and an event's payload, until the next call. NULL if the file ends first. */
const uint8_t *luge_xray_log_at(struct luge_xray_log *log, uint64_t offset, size_t bytes);
void luge_xray_log_skip_damage(struct luge_xray_log *log, uint64_t begin, uint64_t end);

/* A little-endian field of up to eight bytes, at any alignment. */
static inline uint64_t luge_xray_field(const uint8_t *field, size_t bytes)
{
	uint64_t value = 0;

	memcpy(&value, field, bytes);
	return value;
}

static inline void luge_xray_add_argument(struct luge_xray_record *record, uint64_t value)
{
	if (record->argument_count < LUGE_ARGUMENTS_MAX)
		record->arguments[record->argument_count++] = value;
}
