#include "lib/analysis/labels.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#include "lib/recording/recording.h"

/* Gives a string to free, or NULL if it has nothing to say about the function. */
typedef char *note_maker(struct luge_recording *recording, uint32_t function);

static char *module_note(struct luge_recording *recording, uint32_t function)
{
	return luge_copy(recording->functions.items[function].module);
}

static char *variant_note(struct luge_recording *recording, uint32_t function)
{
	const char *symbol = recording->functions.items[function].symbol;
	enum gnu_v3_ctor_kinds constructor = is_gnu_v3_mangled_ctor(symbol);
	enum gnu_v3_dtor_kinds destructor = is_gnu_v3_mangled_dtor(symbol);

	if (destructor == gnu_v3_deleting_dtor)
		return luge_copy("deleting");
	if (constructor == gnu_v3_complete_object_ctor || destructor == gnu_v3_complete_object_dtor)
		return luge_copy("complete");
	if (constructor == gnu_v3_base_object_ctor || destructor == gnu_v3_base_object_dtor)
		return luge_copy("base");
	return NULL;
}

char *luge_label_source(struct luge_recording *recording, uint32_t function)
{
	struct luge_source source = luge_function_source(recording, function);

	return source.file ? luge_print("%s:%u", luge_base_name(source.file), source.line) : NULL;
}

static char *address_note(struct luge_recording *recording, uint32_t function)
{
	return luge_print("%#llx",
			  (unsigned long long)recording->functions.items[function].address);
}

/* Adds a note to each of these functions' labels, unless the notes would all be the same. */
static void annotate(struct luge_recording *recording, char **labels, const uint32_t *functions,
		     size_t count, note_maker *make_note)
{
	char **notes = (char **)luge_new(count + 1, sizeof(*notes));
	bool differ = false;

	for (size_t i = 0; i < count; i++) {
		char *note = make_note(recording, functions[i]);

		notes[i] = note ? luge_print(" [%s]", note) : luge_copy("");
		differ |= strcmp(notes[i], notes[0]) != 0;
		free(note);
	}
	for (size_t i = 0; differ && i < count; i++) {
		char *plain = labels[functions[i]];

		labels[functions[i]] = luge_print("%s%s", plain, notes[i]);
		free(plain);
	}
	luge_labels_free(notes);
}

static int by_label(const void *left, const void *right, void *context)
{
	char *const *labels = (char *const *)context;

	return strcmp(labels[*(const uint32_t *)left], labels[*(const uint32_t *)right]);
}

char **luge_labels_make(struct luge_recording *recording)
{
	static note_maker *const makers[] = {module_note, variant_note, luge_label_source,
					     address_note};
	size_t count = recording->functions.count;
	char **labels = (char **)luge_new(count + 1, sizeof(*labels));
	uint32_t *order = luge_new(count, sizeof(*order));

	for (uint32_t i = 0; i < count; i++) {
		labels[i] = luge_copy(recording->functions.items[i].name);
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
