#include "sinks/protocol.h"

#include <string.h>

const char *luge_refusal_text(uint32_t status)
{
	switch (status) {
	case LUGE_REFUSED_HELLO:
		return "no hello of luge's came in time; connect only with LUGE_OUTPUT=unix:PATH";
	case LUGE_REFUSED_OBJECT:
		return "no sealed memory object came that it can open; mount /proc for the collector";
	case LUGE_REFUSED_FULL:
		return "it holds as many traces as it may; raise luge collect --max-clients";
	case LUGE_REFUSED_SHARE:
		return "the process has too much waiting to be saved; take fewer snapshots";
	default:
		return "their protocols differ; use the agent and the collector of one release";
	}
}

static bool is_alphanumeric(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

void luge_object_name_clean(char *name)
{
	for (char *at = name; *at; at++) {
		if (!is_alphanumeric(*at) && (at == name || !strchr(".+-", *at)))
			*at = '_';
	}
}
