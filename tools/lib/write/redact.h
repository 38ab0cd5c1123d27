/*
 * What a redacted trace may hold. Each of these names what stays, so that whatever the format gains
 * later is left out until it is listed here.
 */
#pragma once

#include "lib/trace/tracefile.h"

/* In place of a text that is left out. */
#define LUGE_REDACTED "[redacted]"

/* Whether the setting, "NAME=value", can hold only a number or a keyword. */
bool luge_redact_keeps_setting(const char *entry);

/* Whether a chunk of this type holds nothing but numbers and the names of functions. */
bool luge_redact_keeps_chunk(uint32_t type);

/* Returns whether the slot stays. A mark or an event becomes an empty mark at the same time. */
bool luge_redact_slot(struct luge_slot *slot);
