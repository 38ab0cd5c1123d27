#include "command/diff/page.h"

#include "command/diff/view.h"
#include "command/page/flame.h"
#include "lib/analysis/labels.h"

/* The build makes it from page.js. */
extern const unsigned char luge_diff_script[];

void luge_comparison_page_open(struct luge_page *page, const struct luge_command *command,
			       struct luge_comparison *comparison)
{
	luge_page_open(page, command, luge_diff_script);
	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++)
		comparison->sides[s].keeps_paths = true;
}

/* The series are the sides. A function has the label of the side that is added first. */
static void add_flame(struct luge_page *page, struct luge_comparison *comparison)
{
	static const enum luge_side order[] = {LUGE_NEW, LUGE_OLD};
	struct luge_flame flame = {0};

	for (size_t i = 0; i < LUGE_COUNT_OF(order); i++) {
		struct luge_compared_side *side = &comparison->sides[order[i]];

		luge_labels_assign(&side->recording);
		luge_flame_add(&flame, order[i],
			       (struct luge_flame_source){&side->recording, &side->paths,
							  comparison->selection->time});
		luge_flame_average(&flame, order[i],
				   LUGE_MAX(comparison->figures[order[i]].runs.count, 1));
	}
	luge_flame_finish(&flame, page, LUGE_PAGE_VIEW_BYTES);
}

static void add_view(struct luge_page *page, const struct luge_comparison *comparison, int status)
{
	struct luge_document document = {0};

	luge_page_text_field(&document, "limit", comparison->limit);
	luge_document_flag(&document, "hasFailed", status);
	luge_document_array(&document, "sides");
	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++) {
		luge_document_object(&document, NULL);
		luge_page_text_field(&document, "path", comparison->sides[s].path);
		luge_document_number(&document, "runs", comparison->figures[s].runs.count);
		luge_document_end(&document);
	}
	luge_document_end(&document);
	luge_page_add_part(page, "view", &document);
}

void luge_comparison_page_fill(struct luge_page *page, struct luge_comparison *comparison,
			       int status)
{
	static const char *const origins[] = {[LUGE_OLD] = "old", [LUGE_NEW] = "new"};
	struct luge_document document = {0};

	for (size_t s = 0; s < LUGE_SIDE_COUNT; s++)
		luge_page_add_origin(page, origins[s], &comparison->sides[s].recording,
				     comparison->selection);
	luge_comparison_view(comparison, &document);
	luge_page_add_answer(page, &document);
	add_view(page, comparison, status);
	if (comparison->has_times)
		add_flame(page, comparison);
}
