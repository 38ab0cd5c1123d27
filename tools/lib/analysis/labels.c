#include "lib/analysis/labels.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#include "lib/recording/recording.h"

/* Gives a string to free, or NULL if it has nothing to say about the function. */
typedef char *qualifier_maker(struct luge_recording *recording, uint32_t function);

static char *module_qualifier(struct luge_recording *recording, uint32_t function)
{
	return luge_xstrdup(recording->functions.items[function].module);
}

static char *variant_qualifier(struct luge_recording *recording, uint32_t function)
{
	const char *symbol = recording->functions.items[function].symbol;
	enum gnu_v3_ctor_kinds constructor = is_gnu_v3_mangled_ctor(symbol);
	enum gnu_v3_dtor_kinds destructor = is_gnu_v3_mangled_dtor(symbol);

	if (destructor == gnu_v3_deleting_dtor)
		return luge_xstrdup("deleting");
	if (constructor == gnu_v3_complete_object_ctor || destructor == gnu_v3_complete_object_dtor)
		return luge_xstrdup("complete");
	if (constructor == gnu_v3_base_object_ctor || destructor == gnu_v3_base_object_dtor)
		return luge_xstrdup("base");
	return NULL;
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

/*
 * Adds a qualifier to each of these functions' labels, unless the qualifiers would all be the same.
 */
static void annotate(struct luge_recording *recording, char **labels, const uint32_t *functions,
		     size_t count, qualifier_maker *make_qualifier)
{
	char **qualifiers = (char **)luge_xcalloc(count + 1, sizeof(*qualifiers));
	bool differ = false;

	for (size_t i = 0; i < count; i++) {
		char *qualifier = make_qualifier(recording, functions[i]);

		qualifiers[i] = qualifier ? luge_xasprintf(" [%s]", qualifier) : luge_xstrdup("");
		differ |= strcmp(qualifiers[i], qualifiers[0]) != 0;
		free(qualifier);
	}
	for (size_t i = 0; differ && i < count; i++) {
		char *plain = labels[functions[i]];

		labels[functions[i]] = luge_xasprintf("%s%s", plain, qualifiers[i]);
		free(plain);
	}
	luge_labels_free(qualifiers);
}

static int by_label(const void *left, const void *right, void *context)
{
	char *const *labels = (char *const *)context;

	return strcmp(labels[*(const uint32_t *)left], labels[*(const uint32_t *)right]);
}

char **luge_labels_make(struct luge_recording *recording)
{
	static qualifier_maker *const makers[] = {module_qualifier, variant_qualifier,
						  luge_label_source, address_qualifier};
	size_t count = recording->functions.count;
	char **labels = (char **)luge_xcalloc(count + 1, sizeof(*labels));
	uint32_t *order = luge_xcalloc(count, sizeof(*order));

	for (uint32_t i = 0; i < count; i++) {
		labels[i] = luge_xstrdup(recording->functions.items[i].name);
		order[i] = i;
	}
	for (size_t m = 0; m < LUGE_COUNT_OF(makers); m++) {
		qsort_r(order, count, sizeof(*order), by_label, (void *)labels);
		for (size_t first = 0, end = 1; first < count; first = end++) {
			while (end < count && !by_label(&order[first], &order[end], (void *)labels))
				end++;
			if (end - first > 1)
				annotate(recording, labels, &order[first], end - first, makers[m]);
		}
	}
	free(order);
	return labels;
}

void luge_labels_free(char **labels)
{
	for (size_t i = 0; labels && labels[i]; i++)
		free(labels[i]);
	free((void *)labels);
}
