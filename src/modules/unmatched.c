#include "modules/unmatched.h"

#include "modules/name_list.h"
#include "modules/selected.h"
#include "os/log.h"
#include "trace/metadata.h"

enum {
	/* A generated filter file can have thousands. */
	WARNINGS_MAX = 10,
};

static uint64_t recorded_hash; /* 0 for an empty list */

/* The filter's patterns, and then those of the lists. Returns NULL after the last. */
static const struct luge_pattern *pattern_at(size_t index)
{
	if (index < luge_selected.filter.count)
		return &luge_selected.filter.patterns[index];
	index -= luge_selected.filter.count;
	for (const struct luge_name_list *list = luge_name_lists(); list; list = list->next) {
		if (index < list->filter.count)
			return &list->filter.patterns[index];
		index -= list->filter.count;
	}
	return NULL;
}

void luge_unmatched_record(void)
{
	struct luge_bytes list = {.allocator = luge_selected.filter.allocator};
	uint64_t hash;

	for (size_t i = 0; pattern_at(i) && list.size < LUGE_NAMES_MAX_BYTES; i++) {
		if (!pattern_at(i)->matched)
			luge_bytes_put_text(&list, pattern_at(i)->text);
	}
	hash = list.size ? luge_hash_bytes(0, list.data, list.size) : 0;
	if (!list.failed && hash != recorded_hash && list.size <= LUGE_PAYLOAD_MAX_BYTES) {
		luge_metadata_add(LUGE_CHUNK_UNMATCHED, NULL, 0, list.data, list.size);
		recorded_hash = hash;
	}
	luge_bytes_release(&list);
}

void luge_unmatched_warn(void)
{
	size_t count = 0;

	for (size_t i = 0; pattern_at(i); i++) {
		if (!pattern_at(i)->matched && count++ < WARNINGS_MAX)
			luge_log(LUGE_LOG_WARN, LUGE_UNMATCHED_MESSAGE, pattern_at(i)->text);
	}
	if (count > WARNINGS_MAX)
		luge_log(LUGE_LOG_WARN, "%zu more patterns matched no function",
			 count - WARNINGS_MAX);
}
