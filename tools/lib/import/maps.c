#include "lib/import/maps.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Either path can have an "=" of its own. Returns NULL if no part of the text names logs. */
static const char *split(const char *text, char **logs)
{
	for (const char *equals = text; (equals = strchr(equals, '=')); equals++) {
		char *before = luge_xasprintf("%.*s", (int)(equals - text), text);

		*logs = realpath(before, NULL);
		free(before);
		if (*logs)
			return equals + 1;
	}
	return NULL;
}

int luge_xray_maps_add(struct luge_xray_maps *maps, const char *text, struct luge_problem *problem)
{
	struct luge_xray_choice *choice = LUGE_PUSH(&maps->choices);
	const char *binary = NULL;

	*choice = (struct luge_xray_choice){.text = text};
	if (access(text, F_OK) < 0)
		binary = split(text, &choice->logs);
	return luge_instr_map_read(&choice->map, binary ? binary : text, problem);
}

void luge_xray_maps_release(struct luge_xray_maps *maps)
{
	for (size_t i = 0; i < maps->choices.count; i++) {
		luge_instr_map_release(&maps->choices.items[i].map);
		free(maps->choices.items[i].logs);
	}
	free(maps->choices.items);
}

/* How closely the choice names the log: 0 if it is for any, and -1 if it is for others. */
static ptrdiff_t closeness(const struct luge_xray_choice *choice, const char *log)
{
	size_t length = choice->logs ? strlen(choice->logs) : 0;

	if (length && (!log || strncmp(log, choice->logs, length) != 0 ||
		       (length > 1 && log[length] && log[length] != '/')))
		return -1;
	return (ptrdiff_t)length;
}

struct luge_xray_objects luge_xray_maps_choose(const struct luge_xray_maps *maps, const char *log)
{
	struct luge_xray_objects objects = {0};
	char *absolute = realpath(log, NULL);
	ptrdiff_t best = 0;

	for (size_t i = 0; i < maps->choices.count; i++) {
		ptrdiff_t fit = closeness(&maps->choices.items[i], absolute);

		if (fit > best) {
			best = fit;
			objects.maps.count = 0;
		}
		if (fit == best)
			*LUGE_PUSH(&objects.maps) = &maps->choices.items[i].map;
	}
	free(absolute);
	return objects;
}
