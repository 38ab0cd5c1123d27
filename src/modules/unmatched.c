#include "modules/unmatched.h"

#include "log.h"
#include "writers/catalog.h"

enum {
	/* A generated filter file can have thousands. */
	WARNINGS_MAX = 10,
};

/* It only shrinks, after the first time. */
static size_t recorded_bytes;

void luge_unmatched_record(const struct luge_filter *filter)
{
	struct luge_bytes list = {.allocator = filter->allocator};

	for (size_t i = 0; i < filter->count && list.size < LUGE_NAMES_MAX_BYTES; i++) {
		if (!filter->patterns[i].matched)
			luge_bytes_put_text(&list, filter->patterns[i].text);
	}
	if (!list.failed && list.size != recorded_bytes && list.size <= LUGE_PAYLOAD_MAX_BYTES) {
		luge_catalog_add(LUGE_CHUNK_UNMATCHED, NULL, 0, list.data, list.size);
		recorded_bytes = list.size;
	}
	luge_bytes_release(&list);
}

void luge_unmatched_warn(const struct luge_filter *filter)
{
	size_t count = 0;

	for (size_t i = 0; i < filter->count; i++) {
		if (!filter->patterns[i].matched && count++ < WARNINGS_MAX)
			luge_log(LUGE_LOG_WARN, LUGE_UNMATCHED_MESSAGE, filter->patterns[i].text);
	}
	if (count > WARNINGS_MAX)
		luge_log(LUGE_LOG_WARN, "%zu more patterns matched no function",
			 count - WARNINGS_MAX);
}
