/* Which request a slow call was: its texts, those of its callees, and its marks. */
#include <stdlib.h>

#include "command/slowest/result.h"
#include "lib/recording/recording.h"
#include "lib/util/human.h"

enum {
	/* Of each sort, as text. JSON has all that are kept. */
	NOTES_SHOWN = 8,
};

struct luge_values luge_slowest_result_callee_values(struct luge_slowest_result *result,
						     const struct luge_slow_call *slow,
						     const struct luge_noted_callee *callee)
{
	const struct luge_call call = {.function = callee->function,
				       .start_ns = callee->at_ns,
				       .capture = &callee->capture};

	return luge_values_of(&result->session.recording, slow->trace, &call, LUGE_VALUES_AT_ENTRY);
}

uint64_t luge_slow_call_offset_ns(const struct luge_slow_call *slow, uint64_t at_ns)
{
	return at_ns - LUGE_MIN(at_ns, luge_slow_call_start_ns(slow));
}

static void begin_line(struct luge_document *document, const char *label, uint64_t offset_ns)
{
	luge_slowest_add_label(document, label);
	luge_document_append(document, "+%-9s ", luge_human_duration(offset_ns).text);
}

static void add_rest(struct luge_document *document, uint64_t count)
{
	if (count <= NOTES_SHOWN)
		return;
	luge_slowest_add_label(document, "");
	luge_document_append(document, "and %s more; luge replay shows all",
			     luge_human_count(count - NOTES_SHOWN).text);
}

static void append_mark(struct luge_document *document, const struct luge_annotation *annotation)
{
	char *text = luge_annotation_text(annotation);

	if (annotation->kind == LUGE_ANNOTATION_MARK)
		luge_document_append(document, "%s", text);
	else
		luge_document_append(document, "%s: \"%s\"",
				     luge_annotation_kind_name(annotation->kind), text);
	if (luge_annotation_flaw(annotation))
		luge_document_append(document, " (%s)", luge_annotation_flaw(annotation));
	free(text);
}

void luge_slowest_result_add_note_lines(struct luge_slowest_result *result,
					const struct luge_slow_call *slow,
					struct luge_document *document)
{
	const struct luge_notes *notes = &slow->breakdown->notes;

	for (size_t i = 0; i < LUGE_MIN(notes->callees.count, NOTES_SHOWN); i++) {
		const struct luge_noted_callee *callee = &notes->callees.items[i];
		struct luge_values values = luge_slowest_result_callee_values(result, slow, callee);
		char *arguments = luge_values_arguments_text(&values);

		begin_line(document, i ? "" : "Texts",
			   luge_slow_call_offset_ns(slow, callee->at_ns));
		luge_slowest_result_append_name(result, document, callee->function, 2);
		luge_document_append(document, "%s", arguments);
		free(arguments);
		luge_values_release(&values);
	}
	add_rest(document, notes->callee_count);
	for (size_t i = 0; i < LUGE_MIN(notes->marks.count, NOTES_SHOWN); i++) {
		const struct luge_noted_mark *mark = &notes->marks.items[i];

		begin_line(document, i ? "" : "Marks", luge_slow_call_offset_ns(slow, mark->at_ns));
		append_mark(document, &mark->annotation);
	}
	add_rest(document, notes->mark_count);
}

/* Releases the values. */
static void add_texts(struct luge_document *document, struct luge_values values)
{
	luge_document_array(document, "texts");
	for (size_t i = 0; i < values.texts.count; i++) {
		const struct luge_value_text *text = &values.texts.items[i];

		luge_document_object(document, NULL);
		luge_document_number(document, "argument", text->argument);
		luge_document_text(document, "name", text->name);
		luge_document_text(document, "text", text->text);
		luge_document_text(document, "flaw", text->flaw);
		luge_document_end(document);
	}
	luge_document_end(document);
	luge_values_release(&values);
}

static void add_time(struct luge_document *document, const struct luge_slow_call *slow,
		     uint64_t at_ns)
{
	luge_document_number(document, "at_ns", at_ns);
	luge_document_number(document, "offset_ns", luge_slow_call_offset_ns(slow, at_ns));
}

/* An event's payload can hold zero bytes, so it is spelled out. */
static void add_mark(struct luge_document *document, const struct luge_slow_call *slow,
		     const struct luge_noted_mark *mark)
{
	const struct luge_annotation *annotation = &mark->annotation;
	char *spelled =
		annotation->kind == LUGE_ANNOTATION_MARK ? NULL : luge_annotation_text(annotation);

	luge_document_object(document, NULL);
	add_time(document, slow, mark->at_ns);
	luge_document_text(document, "kind", luge_annotation_kind_name(annotation->kind));
	luge_document_text(document, "text", spelled ? spelled : annotation->payload);
	luge_document_text(document, "flaw", luge_annotation_flaw(annotation));
	luge_document_end(document);
	free(spelled);
}

void luge_slowest_result_add_note_fields(struct luge_slowest_result *result,
					 const struct luge_slow_call *slow,
					 struct luge_document *document)
{
	const struct luge_notes *notes = &slow->breakdown->notes;

	add_texts(document, luge_slowest_result_values(result, slow));
	luge_document_number(document, "callees_with_texts", notes->callee_count);
	luge_document_array(document, "callee_texts");
	for (size_t i = 0; i < notes->callees.count; i++) {
		const struct luge_noted_callee *callee = &notes->callees.items[i];

		luge_document_object(document, NULL);
		add_time(document, slow, callee->at_ns);
		luge_document_text(document, "name",
				   luge_slowest_result_function(result, callee->function)->name);
		add_texts(document, luge_slowest_result_callee_values(result, slow, callee));
		luge_document_end(document);
	}
	luge_document_end(document);
	luge_document_number(document, "mark_count", notes->mark_count);
	luge_document_array(document, "marks");
	for (size_t i = 0; i < notes->marks.count; i++)
		add_mark(document, slow, &notes->marks.items[i]);
	luge_document_end(document);
}
