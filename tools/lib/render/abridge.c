#include "lib/render/abridge.h"

#include <stdlib.h>
#include <string.h>

#include "lib/render/terminal.h"
#include "lib/util/alloc.h"
#include "lib/util/composer.h"

enum {
	NAME_MAX_COLUMNS = 500,
	TEXT_MAX_BYTES = 2000,
};

/* The first character of valid UTF-8 that begins at this byte or after it. */
static const char *character_from(const char *byte)
{
	while ((*byte & 0xc0) == 0x80)
		byte++;
	return byte;
}

/* Frees the text. */
static char *cut_and_tag(char *visible)
{
	size_t bytes = strlen(visible);
	char *tagged;

	if (bytes <= TEXT_MAX_BYTES)
		tagged = luge_xasprintf("%s" LUGE_ABRIDGED_TAG, visible);
	else
		tagged = luge_xasprintf(
			"%.*s...%s" LUGE_ABRIDGED_TAG,
			(int)(character_from(visible + TEXT_MAX_BYTES / 2) - visible), visible,
			character_from(visible + bytes - TEXT_MAX_BYTES / 2));
	free(visible);
	return tagged;
}

char *luge_abridge_text(const char *text)
{
	char *visible = luge_visible(text);

	return strlen(visible) > TEXT_MAX_BYTES ? cut_and_tag(visible) : visible;
}

/* Some characters take no column, so a name that fits can still have too many bytes. */
char *luge_abridge_name(const char *name)
{
	char *visible = luge_visible(name);

	if (strlen(visible) <= TEXT_MAX_BYTES && luge_text_columns(visible) <= NAME_MAX_COLUMNS)
		return visible;
	free(visible);
	return cut_and_tag(luge_fit_name(name, NAME_MAX_COLUMNS));
}
