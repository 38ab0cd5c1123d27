#include "lib/analysis/notes.h"

#include <stdlib.h>
#include <string.h>

int luge_notes_add_mark(struct luge_notes *notes, uint64_t at_ns,
			const struct luge_annotation *annotation)
{
	struct luge_noted_mark mark = {at_ns, *annotation};
	char *payload;

	if (notes->mark_count++ >= LUGE_NOTES_MAX)
		return 0;
	if (LUGE_TRY_RESERVE(&notes->marks, notes->marks.count + 1) < 0)
		return -ENOMEM;
	payload = malloc(annotation->bytes + 1);
	if (!payload)
		return -ENOMEM;
	mark.annotation.payload = memcpy(payload, annotation->payload, annotation->bytes + 1);
	notes->marks.items[notes->marks.count++] = mark;
	return 0;
}

int luge_notes_add_callee(struct luge_notes *notes, uint64_t at_ns, uint32_t function,
			  const struct luge_capture *capture)
{
	if (notes->callee_count++ >= LUGE_NOTES_MAX)
		return 0;
	return LUGE_APPEND(&notes->callees,
			   ((struct luge_noted_callee){at_ns, function, *capture}));
}

int luge_notes_merge(struct luge_notes *notes, const struct luge_notes *later,
		     const uint32_t *functions)
{
	int error = 0;

	for (size_t i = 0; i < later->marks.count && !error; i++)
		error = luge_notes_add_mark(notes, later->marks.items[i].at_ns,
					    &later->marks.items[i].annotation);
	for (size_t i = 0; i < later->callees.count && !error; i++) {
		const struct luge_noted_callee *callee = &later->callees.items[i];

		error = luge_notes_add_callee(notes, callee->at_ns, functions[callee->function],
					      &callee->capture);
	}
	notes->mark_count += later->mark_count - later->marks.count;
	notes->callee_count += later->callee_count - later->callees.count;
	return error;
}

void luge_notes_release(struct luge_notes *notes)
{
	for (size_t i = 0; i < notes->marks.count; i++)
		free((void *)notes->marks.items[i].annotation.payload);
	free(notes->marks.items);
	free(notes->callees.items);
}
