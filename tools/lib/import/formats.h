/* What the parsers of the two formats share with the log. */
#pragma once

#include <string.h>

#include "lib/import/log.h"

/* At most a record and an event's payload, until the next call. NULL if the file ends first. */
const uint8_t *luge_xray_log_at(struct luge_xray_log *log, uint64_t offset, size_t bytes);
void luge_xray_log_skip_damage(struct luge_xray_log *log, uint64_t begin, uint64_t end);

/* Both return as luge_xray_log_read() does. */
int luge_xray_read_basic(struct luge_xray_log *log, struct luge_xray_sink *sink);
int luge_xray_read_fdr(struct luge_xray_log *log, struct luge_xray_sink *sink);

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
