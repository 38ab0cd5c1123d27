#include "names/symbol.h"

#include <string.h>

#include "base/bytes.h"

enum {
	RUST_HASH_DIGITS = 16
};

struct suffix {
	const char *word;
	enum luge_clone clone; /* LUGE_NO_CLONE if it tells namesakes apart */
};

static const struct suffix suffixes[] = {
	{".llvm", LUGE_NO_CLONE},          {".__uniq", LUGE_NO_CLONE},
	{".lto_priv", LUGE_NO_CLONE},      {".constprop", LUGE_CLONE_WHOLE},
	{".isra", LUGE_CLONE_WHOLE},       {".specialized", LUGE_CLONE_WHOLE},
	{".argprom", LUGE_CLONE_WHOLE},    {".argelim", LUGE_CLONE_WHOLE},
	{".localalias", LUGE_CLONE_WHOLE}, {".clone", LUGE_CLONE_WHOLE},
	{".part", LUGE_CLONE_PART},        {".cold", LUGE_CLONE_COLD},
};

static struct luge_span without_number(struct luge_span text)
{
	size_t length = text.length;

	while (length && text.text[length - 1] >= '0' && text.text[length - 1] <= '9')
		length--;
	if (length < text.length && length && text.text[length - 1] == '.')
		text.length = length - 1;
	return text;
}

/*
 * Link-time optimisation numbers static namesakes with no word. The functions that a compiler makes
 * up, such as "main.omp_outlined.1" and "__cxx_global_var_init.2", have only their numbers.
 */
static bool is_numbered_namesake(struct luge_span unnumbered)
{
	return !luge_span_begins(unnumbered, "__") &&
	       !memchr(unnumbered.text, '.', unnumbered.length);
}

/* Returns false if the stem has no further suffix. */
static bool take_suffix(struct luge_symbol_parts *parts)
{
	struct luge_span rest = without_number(parts->stem);
	const struct suffix *found = NULL;

	for (size_t i = 0; i < LUGE_COUNT_OF(suffixes) && !found; i++)
		found = luge_span_ends(rest, suffixes[i].word) ? &suffixes[i] : NULL;
	if (found)
		rest.length -= strlen(found->word);
	if (!rest.length || rest.length == parts->stem.length ||
	    (!found && !is_numbered_namesake(rest)))
		return false;
	if (found && found->clone)
		parts->clone = LUGE_MAX(parts->clone, found->clone);
	else
		parts->uniquifier = luge_hash_bytes(parts->uniquifier, rest.text + rest.length,
						    parts->stem.length - rest.length);
	parts->stem = rest;
	return true;
}

struct luge_symbol_parts luge_symbol_split(const char *symbol)
{
	struct luge_symbol_parts parts = {.stem = luge_span_of(symbol)};

	if (memchr(symbol, '.', parts.stem.length)) {
		while (take_suffix(&parts))
			;
	}
	return parts;
}

struct luge_span luge_symbol_without_hash(struct luge_span stem)
{
	size_t hash_length = strlen("17h") + RUST_HASH_DIGITS + strlen("E");
	const char *hash;

	if (stem.length <= hash_length || !luge_span_begins(stem, "_ZN"))
		return stem;
	hash = stem.text + stem.length - hash_length;
	if (!memcmp(hash, "17h", 3) && hash[hash_length - 1] == 'E' &&
	    strspn(hash + 3, "0123456789abcdef") == RUST_HASH_DIGITS)
		stem.length -= hash_length;
	return stem;
}
