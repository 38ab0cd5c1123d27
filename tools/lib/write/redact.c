#include "lib/write/redact.h"

#include <string.h>

#include "options/settings.h"

static bool takes_no_text(const struct luge_option *option)
{
	static const char *const quantities[] = {"N", "PERCENT", "SIZE", "TIME"};

	for (size_t i = 0; i < LUGE_COUNT_OF(quantities); i++) {
		if (!strcmp(option->value, quantities[i]))
			return true;
	}
	return strchr(option->value, '|');
}

bool luge_redact_keeps_setting(const char *entry)
{
	struct luge_span name = {entry, strcspn(entry, "=")};
	struct luge_settings settings;
	struct luge_problem problem;

	luge_settings_init(&settings);
	for (const struct luge_option *option = luge_options; option->variable; option++) {
		if (luge_span_is(name, option->variable))
			return takes_no_text(option) &&
			       !luge_settings_apply(&settings, entry, &problem);
	}
	return false;
}

bool luge_redact_keeps_chunk(uint32_t type)
{
	switch (type) {
	case LUGE_CHUNK_FUNCTIONS:
	case LUGE_CHUNK_SYMBOLS:
	case LUGE_CHUNK_CALL_FILTER:
	case LUGE_CHUNK_MUTED_CALLS:
		return true;
	default:
		return false;
	}
}

bool luge_redact_slot(struct luge_slot *slot)
{
	unsigned kind = luge_slot_kind(slot);

	if (kind >= LUGE_SLOT_MARK && kind <= LUGE_SLOT_WIDE_EVENT)
		*slot = luge_slot_make(luge_slot_word(LUGE_SLOT_MARK, 0), 0, luge_slot_ticks(slot));
	return kind <= LUGE_SLOT_WAIT || kind == LUGE_SLOT_STACK || kind == LUGE_SLOT_CHECKPOINT ||
	       kind == LUGE_SLOT_CALLER;
}
