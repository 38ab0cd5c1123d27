#include "lib/analysis/labels.h"

#include <stdlib.h>
#include <string.h>

#include "lib/reader/totals.h"
#include "lib/util/composer.h"
#include "names/aliases.h"
#include "names/demangle.h"
#include "names/names.h"

enum {
	ALIASES_SHOWN = 4,
};

/* Gives a string to free, or NULL if it has nothing to say about the function. */
typedef char *qualifier_maker(struct luge_recording *recording, uint32_t function);

static char *module_qualifier(struct luge_recording *recording, uint32_t function)
{
	return luge_xstrdup(recording->functions.items[function].module);
}

static char *variant_qualifier(struct luge_recording *recording, uint32_t function)
{
	const char *variant = luge_demangle_variant(recording->functions.items[function].symbol);

	return variant ? luge_xstrdup(variant) : NULL;
}

char *luge_label_source(struct luge_recording *recording, uint32_t function)
{
	struct luge_source source = luge_function_source(recording, function);

	return source.file ? luge_xasprintf("%s:%u", luge_base_name(source.file), source.line)
			   : NULL;
}

static char *address_qualifier(struct luge_recording *recording, uint32_t function)
{
	return luge_xasprintf("%#llx",
			      (unsigned long long)recording->functions.items[function].address);
}

/* Takes the text, which may be NULL. */
static void qualify(struct luge_named_function *function, char *text)
{
	char *label = text ? luge_xasprintf("%s [%s]", luge_function_label(function), text) : NULL;

	if (label) {
		free(function->label);
		function->label = label;
	}
	free(text);
}

/*
 * Adds a qualifier to each of these functions' labels, unless the qualifiers would all be the same.
 */
static void tell_apart(struct luge_recording *recording, const uint32_t *functions, size_t count,
		       qualifier_maker *make_qualifier)
{
	char **texts = (char **)luge_xcalloc(count, sizeof(*texts));
	bool differ = false;

	for (size_t i = 0; i < count; i++) {
		texts[i] = make_qualifier(recording, functions[i]);
		differ |= strcmp(texts[i] ? texts[i] : "", texts[0] ? texts[0] : "") != 0;
	}
	for (size_t i = 0; i < count; i++) {
		if (differ)
			qualify(&recording->functions.items[functions[i]], texts[i]);
		else
			free(texts[i]);
	}
	free((void *)texts);
}

static int by_label(const void *left, const void *right, void *context)
{
	const struct luge_named_function *functions = context;

	return strcmp(luge_function_label(&functions[*(const uint32_t *)left]),
		      luge_function_label(&functions[*(const uint32_t *)right]));
}

/* A constructor's two symbols, for one, have the same name. */
static char *list_aliases(const char *symbol, const char *separator, size_t most)
{
	struct luge_bytes buffer = {.allocator = &luge_libc_allocator};
	struct luge_map seen = {.allocator = &luge_libc_allocator};
	struct luge_composer composer;
	FILE *out = luge_composer_open(&composer);
	size_t count;

	for (; symbol; symbol = luge_alias_next(symbol)) {
		struct luge_span name = luge_name_of(symbol, LUGE_NAME_FULL, &buffer);
		uint32_t *times = luge_check_alloc(
			luge_map_insert(&seen, luge_hash_bytes(0, name.text, name.length)));

		if (!(*times)++ && seen.count > 1 && seen.count - 1 <= most)
			fprintf(out, "%s%s", seen.count > 2 ? separator : "", name.text);
	}
	count = seen.count - 1;
	if (count > most)
		fprintf(out, " and %zu more", count - most);
	luge_map_release(&seen);
	luge_bytes_release(&buffer);
	if (count)
		return luge_composer_close(&composer);
	free(luge_composer_close(&composer));
	return NULL;
}

char *luge_label_aliases(const char *symbols, bool has_aliases)
{
	return has_aliases ? list_aliases(symbols, "; ", SIZE_MAX) : NULL;
}

static void add_aliases(struct luge_named_function *function)
{
	char *names =
		function->has_aliases ? list_aliases(function->symbol, ", ", ALIASES_SHOWN) : NULL;

	if (names)
		qualify(function, luge_xasprintf(LUGE_ALIASES_WORDS " %s", names));
	free(names);
}

void luge_labels_assign(struct luge_recording *recording)
{
	static qualifier_maker *const makers[] = {module_qualifier, variant_qualifier,
						  luge_label_source, address_qualifier};
	struct luge_named_function *functions = recording->functions.items;
	size_t count = recording->functions.count;
	uint32_t *order = luge_xcalloc(count, sizeof(*order));

	for (uint32_t i = 0; i < count; i++) {
		free(functions[i].label);
		functions[i].label = NULL;
		order[i] = i;
	}
	for (size_t m = 0; m < LUGE_COUNT_OF(makers); m++) {
		qsort_r(order, count, sizeof(*order), by_label, functions);
		for (size_t first = 0, end = 1; first < count; first = end++) {
			while (end < count && !by_label(&order[first], &order[end], functions))
				end++;
			if (end - first > 1)
				tell_apart(recording, &order[first], end - first, makers[m]);
		}
	}
	for (size_t i = 0; i < count; i++)
		add_aliases(&functions[i]);
	free(order);
}

int luge_labels_assign_ahead(const struct luge_reading *reading)
{
	struct luge_reading skim = luge_reading_like(reading);
	int error;

	skim.progress = NULL;
	error = luge_read(&skim, &(struct luge_query){0}, NULL,
			  &(struct luge_analysis){&luge_no_analysis});
	luge_findings_release(&skim.findings);
	if (!error)
		luge_labels_assign(reading->recording);
	return error;
}

char *luge_label_muted_callees(const struct luge_recording *recording, uint32_t function,
			       size_t most)
{
	const struct luge_named_function *functions = recording->functions.items;
	const uint32_t *callees = functions[function].muted_callees.items;
	size_t count = functions[function].muted_callees.count;
	struct luge_composer composer;
	FILE *out;

	if (!count)
		return NULL;
	out = luge_composer_open(&composer);
	for (size_t i = 0; i < LUGE_MIN(count, most); i++)
		fprintf(out, "%s%s", i ? "; " : "", luge_function_label(&functions[callees[i]]));
	if (count > most)
		fprintf(out, " and %zu more", count - most);
	return luge_composer_close(&composer);
}
