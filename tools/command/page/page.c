#include "command/page/page.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command/data_warnings.h"
#include "command/page/frame.h"
#include "command/time_kind.h"
#include "lib/render/abridge.h"
#include "lib/util/human.h"

enum {
	MAX_MESSAGES = 40, /* of each kind */
	MESSAGE_BYTES = 250 * 1000,
};

/* The build makes it from the files that meson.build lists. */
extern const unsigned char luge_page_answer_script[];

void luge_page_open(struct luge_page *page, const struct luge_command *command,
		    const unsigned char *script)
{
	if (isatty(STDOUT_FILENO))
		luge_misuse(command, "a page is for a browser; send it to a file, with > %s.html",
			    command->name);
	luge_frame_put_head(luge_composer_open(&page->html),
			    (const unsigned char *const[]){luge_page_answer_script, script, NULL});
	luge_say_also_to(luge_composer_open(&page->said));
}

void luge_page_add_answer(struct luge_page *page, struct luge_document *document)
{
	luge_frame_begin_part(page->html.out, "answer");
	luge_render(document, LUGE_FORMAT_HTML, page->html.out);
	luge_frame_end_part(page->html.out);
	luge_document_release(document);
}

bool luge_page_try_part(struct luge_page *page, const char *name, struct luge_document *document,
			size_t max_bytes)
{
	struct luge_composer composer;
	char *json;

	luge_render(document, LUGE_FORMAT_JSON, luge_composer_open(&composer));
	luge_document_release(document);
	json = luge_composer_close(&composer);
	if (composer.bytes <= max_bytes) {
		luge_frame_begin_part(page->html.out, name);
		fputs(json, page->html.out);
		luge_frame_end_part(page->html.out);
	}
	free(json);
	return composer.bytes <= max_bytes;
}

void luge_page_add_part(struct luge_page *page, const char *name, struct luge_document *document)
{
	luge_page_try_part(page, name, document, SIZE_MAX);
}

static void add_taken(struct luge_document *document, const char *key, char *text)
{
	luge_document_text(document, key, text);
	free(text);
}

void luge_page_name_field(struct luge_document *document, const char *key, const char *name)
{
	add_taken(document, key, name ? luge_abridge_name(name) : NULL);
}

void luge_page_text_field(struct luge_document *document, const char *key, const char *text)
{
	add_taken(document, key, text ? luge_abridge_text(text) : NULL);
}

void luge_page_label_field(struct luge_document *document, const char *key, const char *label,
			   bool is_partial)
{
	char *name = luge_abridge_name(label);

	add_taken(document, key, luge_xasprintf("%s%s", name, is_partial ? LUGE_PARTIAL_TAG : ""));
	free(name);
}

void luge_page_tuple(struct luge_document *document, const uint64_t *numbers, size_t count)
{
	luge_document_array(document, NULL);
	for (size_t i = 0; i < count; i++)
		luge_document_number(document, NULL, numbers[i]);
	luge_document_end(document);
}

void luge_page_add_origin(struct luge_page *page, const char *name,
			  const struct luge_recording *recording,
			  const struct luge_selection *selection)
{
	const struct luge_tracefile *first = NULL;
	struct luge_document document = {0};
	uint64_t files = 0;

	for (size_t i = 0; i < recording->traces.count; i++) {
		const struct luge_tracefile *trace = &recording->traces.items[i];

		if (luge_selection_has_process(selection, trace) && !files++)
			first = trace;
	}
	luge_page_name_field(&document, "program",
			     first ? luge_base_name(first->executable) : NULL);
	luge_document_text(&document, "mode", first ? luge_tracefile_mode_name(first) : NULL);
	luge_document_number(&document, "files", files);
	luge_document_text(&document, "date",
			   recording->start_unix_ns ? luge_human_date(recording->start_unix_ns).text
						    : NULL);
	luge_document_text(&document, "time", luge_time_phrase(selection->time));
	luge_document_number(&document, "periodNs", recording->sampling.period_ns);
	luge_document_number(&document, "roughBelowNs",
			     LUGE_FEW_SAMPLES * recording->sampling.coarsest_ns);
	luge_page_add_part(page, name, &document);
}

/* Each kind has a limit of its own, so that a flood of one hides none of another. */
static struct luge_document messages_of(const char *said, uint64_t limit)
{
	static const char *const prefixes[] = {"warning: ", "note: ", ""};
	uint64_t counts[LUGE_COUNT_OF(prefixes)] = {0}, left_out = 0;
	char *copy = luge_xstrdup(said), *rest = copy;
	struct luge_document document = {0};

	luge_document_array(&document, "lines");
	for (const char *line; (line = strsep(&rest, "\n")) && *line;) {
		size_t kind = 0;

		while (*prefixes[kind] &&
		       strncmp(line, prefixes[kind], strlen(prefixes[kind])) != 0)
			kind++;
		if (counts[kind]++ < limit)
			luge_page_text_field(&document, NULL, line);
		else
			left_out++;
	}
	luge_document_end(&document);
	luge_document_number(&document, "leftOut", left_out);
	free(copy);
	return document;
}

static void add_messages(struct luge_page *page, const char *said)
{
	struct luge_document document;
	uint64_t limit = MAX_MESSAGES;

	do {
		document = messages_of(said, limit);
		limit /= 2;
	} while (!luge_page_try_part(page, "messages", &document, MESSAGE_BYTES));
}

void luge_page_close(struct luge_page *page)
{
	char *said, *html;

	luge_say_also_to(NULL);
	said = luge_composer_close(&page->said);
	add_messages(page, said);
	free(said);
	html = luge_composer_close(&page->html);
	fputs(html, stdout);
	free(html);
}
