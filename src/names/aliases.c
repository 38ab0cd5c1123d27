#include "names/aliases.h"

#include <errno.h>

#include "format/layout.h"

struct luge_alias {
	const char *symbol;
	uint32_t previous; /* of the same function: an index plus one, or 0 */
};

size_t luge_aliases_bytes(const char *list)
{
	const char *last = list;

	for (const char *next; (next = luge_alias_next(last));)
		last = next;
	return (size_t)(last - list) + strlen(last) + 2;
}

void luge_aliases_write(struct luge_bytes *out, const char *symbol, bool is_list)
{
	size_t limit = out->size + LUGE_SYMBOL_MAX_BYTES;

	luge_bytes_put(out, symbol, strnlen(symbol, LUGE_SYMBOL_MAX_BYTES));
	luge_bytes_put_text(out, "");
	if (!is_list)
		return;
	while ((symbol = luge_alias_next(symbol)) && out->size + strlen(symbol) <= limit)
		luge_bytes_put_text(out, symbol);
	luge_bytes_put_text(out, "");
}

int luge_aliases_add(struct luge_aliases *aliases, uint32_t function, const char *symbol)
{
	uint32_t *latest;

	if (luge_reserve(aliases->latest.allocator, (void *)&aliases->items, &aliases->capacity,
			 aliases->count + 1, sizeof(*aliases->items)) < 0)
		return -ENOMEM;
	latest = luge_map_insert(&aliases->latest, function);
	if (!latest)
		return -ENOMEM;
	aliases->items[aliases->count++] = (struct luge_alias){symbol, *latest};
	*latest = (uint32_t)aliases->count;
	return 0;
}

bool luge_aliases_put(const struct luge_aliases *aliases, uint32_t function, const char *own,
		      struct luge_bytes *out)
{
	const uint32_t *latest = luge_map_find(&aliases->latest, function);

	if (!latest)
		return false;
	luge_bytes_put_text(out, own);
	for (uint32_t number = *latest; number; number = aliases->items[number - 1].previous)
		luge_bytes_put_text(out, aliases->items[number - 1].symbol);
	luge_bytes_put_text(out, "");
	return true;
}

void luge_aliases_release(struct luge_aliases *aliases)
{
	luge_release(aliases->latest.allocator, aliases->items,
		     aliases->capacity * sizeof(*aliases->items));
	luge_map_release(&aliases->latest);
}
