#include "lib/render/spellings.h"

#include <stdlib.h>
#include <string.h>

#include "lib/render/terminal.h"
#include "lib/util/composer.h"

enum {
	/* A width goes above the bits of a key in which addresses usually differ. */
	WIDTH_SHIFT = 48
};

struct luge_known_spelling {
	const char *original;
	size_t width;
	struct luge_spelling spelling; /* it owns the text, which is NULL until it is spelled */
};

void luge_spellings_init(struct luge_spellings *spellings)
{
	*spellings = (struct luge_spellings){.numbers.allocator = &luge_libc_allocator};
}

void luge_spellings_release(struct luge_spellings *spellings)
{
	for (size_t i = 0; i < spellings->known.count; i++)
		free((void *)spellings->known.items[i].spelling.text);
	free(spellings->known.items);
	luge_map_release(&spellings->numbers);
}

/* Two that have the same key take turns in one entry. */
static struct luge_spelling *entry_of(struct luge_spellings *spellings, const char *text,
				      size_t width)
{
	uint64_t key = (uintptr_t)text ^ (uint64_t)width << WIDTH_SHIFT;
	uint32_t *number = luge_map_find(&spellings->numbers, key);
	struct luge_known_spelling *known;

	if (!number) {
		number = luge_check_alloc(luge_map_insert(&spellings->numbers, key));
		*LUGE_PUSH(&spellings->known) = (struct luge_known_spelling){0};
		*number = (uint32_t)spellings->known.count;
	}
	known = &spellings->known.items[*number - 1];
	if (known->original != text || known->width != width) {
		free((void *)known->spelling.text);
		*known = (struct luge_known_spelling){.original = text, .width = width};
	}
	return &known->spelling;
}

struct luge_spelling luge_spellings_escaped(struct luge_spellings *spellings, const char *text,
					    luge_escape *escape)
{
	struct luge_spelling *spelling = entry_of(spellings, text, 0);
	struct luge_composer composer;

	if (!spelling->text) {
		escape(luge_composer_open(&composer), text);
		spelling->text = luge_composer_close(&composer);
		spelling->bytes = composer.bytes;
	}
	return *spelling;
}

struct luge_spelling luge_spellings_fitted(struct luge_spellings *spellings, const char *text,
					   size_t columns)
{
	struct luge_spelling *spelling = entry_of(spellings, text, columns);

	if (!spelling->text) {
		spelling->text = luge_fit_name(text, columns);
		spelling->bytes = strlen(spelling->text);
		spelling->columns = luge_text_columns(spelling->text);
	}
	return *spelling;
}
