#include "names/name_set.h"

#include "names/symbol.h"
#include "names/syntax.h"

enum buffer {
	FULL,
	SHORT,
	PLAIN,
	SUFFIXED,
};

void luge_name_set_init(struct luge_name_set *spellings, struct luge_allocator *allocator)
{
	*spellings = (struct luge_name_set){0};
	for (size_t i = 0; i < LUGE_COUNT_OF(spellings->buffers); i++)
		spellings->buffers[i].allocator = allocator;
}

void luge_name_set_release(struct luge_name_set *spellings)
{
	for (size_t i = 0; i < LUGE_COUNT_OF(spellings->buffers); i++)
		luge_bytes_release(&spellings->buffers[i]);
}

static void add(struct luge_name_set *spellings, struct luge_span text)
{
	for (size_t i = 0; i < spellings->count; i++) {
		if (luge_span_equals(spellings->texts[i], text))
			return;
	}
	if (text.length)
		spellings->texts[spellings->count++] = text;
}

static struct luge_span without_own_arguments(struct luge_span name)
{
	struct luge_span last = {0};

	for (struct luge_span rest = name; rest.length;)
		last = luge_name_take_part(&rest);
	name.length -= luge_span_begins(last, "<") ? last.length : 0;
	name.length -= luge_span_ends(name, "::") ? 2 : luge_span_ends(name, " ");
	return name;
}

static void add_demangled(struct luge_name_set *spellings, const char *symbol)
{
	struct luge_bytes *plain = &spellings->buffers[PLAIN];
	struct luge_span name = luge_name_of(symbol, LUGE_NAME_SHORT, &spellings->buffers[SHORT]);

	add(spellings, name);
	add(spellings, without_own_arguments(name));
	if (plain->failed)
		luge_bytes_release(plain);
	plain->size = 0;
	luge_name_put_plain(name, plain);
	if (!plain->failed)
		add(spellings, (struct luge_span){(const char *)plain->data, plain->size});
}

void luge_name_set_fill(struct luge_name_set *spellings, const char *symbol)
{
	struct luge_span stem = luge_symbol_split(symbol).stem;
	struct luge_span full = luge_name_of(symbol, LUGE_NAME_FULL, &spellings->buffers[FULL]);

	spellings->count = 0;
	add(spellings, luge_span_of(symbol));
	add(spellings, full);
	if (luge_span_equals(full, stem))
		return;
	add_demangled(spellings, symbol);
	if (symbol[stem.length])
		add(spellings,
		    luge_name_of(symbol, LUGE_NAME_SUFFIXED, &spellings->buffers[SUFFIXED]));
}
