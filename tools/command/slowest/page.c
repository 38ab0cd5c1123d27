#include "command/slowest/page.h"

#include "command/slowest/timelines.h"
#include "lib/render/outline.h"

enum {
	SCATTER_BYTES = 800 * 1000 /* the most that its cells can take */
};

/* The build makes it from the files that meson.build lists. */
extern const unsigned char luge_slowest_script[];

void luge_slowest_page_open(struct luge_page *page, const struct luge_command *command)
{
	luge_page_open(page, command, luge_slowest_script);
}

/* The shortest duration that means anything for all the ranked functions; 0 if they are exact. */
static uint64_t resolution_ns(const struct luge_slowest_result *result)
{
	const struct luge_ranking *ranking = &result->slowest.ranking;

	for (uint32_t i = 0; i < ranking->candidates.count; i++) {
		if (ranking->candidates.items[i].durations.count &&
		    luge_function_is_sampled(&result->session.recording,
					     luge_slowest_result_function(result, i)))
			return result->session.resolution_ns;
	}
	return 0;
}

static void add_scatter(struct luge_page *page, struct luge_slowest_result *result)
{
	struct luge_scatter *scatter = &result->slowest.ranking.scatter;
	struct luge_document document = {0};

	luge_scatter_sort(scatter);
	luge_document_number(&document, "resolutionNs", resolution_ns(result));
	luge_document_array(&document, "cells");
	for (size_t i = 0; i < scatter->cells.count; i++) {
		const struct luge_scatter_cell *cell = &scatter->cells.items[i];

		LUGE_PAGE_TUPLE(&document, cell->start_ns, cell->duration_ns, cell->calls);
	}
	luge_document_end(&document);
	luge_page_add_part(page, "scatter", &document);
}

static void add_call(const struct luge_slow_call *slow, struct luge_document *document)
{
	struct luge_wait wait = luge_stalls_wait(&slow->breakdown->stalls);

	luge_document_object(document, NULL);
	luge_document_number(document, "startNs", luge_slow_call_start_ns(slow));
	luge_document_number(document, "durationNs", slow->call.duration_ns);
	luge_document_flag(document, "isLowerBound", slow->call.end == LUGE_END_TAIL_OUT);
	if (slow->trace->has_waits && !luge_slow_call_is_partly_covered(slow) &&
	    !luge_slow_call_can_be_parked(slow)) {
		luge_document_object(document, "states");
		luge_document_number(document, "running",
				     luge_breakdown_running_ns(slow->breakdown));
		luge_document_number(document, "runnable", wait.runnable_ns);
		luge_document_number(document, "blocked", wait.blocked_ns);
		luge_document_end(document);
	}
	luge_document_end(document);
}

static void add_view(struct luge_page *page, const struct luge_slowest_result *result)
{
	const struct luge_slowest *slowest = &result->slowest;
	struct luge_document document = {0};

	luge_page_name_field(&document, "pattern", result->target.pattern);
	luge_document_array(&document, "calls");
	for (size_t i = 0; i < LUGE_MIN(slowest->calls.count, LUGE_OUTLINE_MAX_SECTIONS); i++)
		add_call(&slowest->calls.items[i], &document);
	luge_document_end(&document);
	luge_page_add_part(page, "view", &document);
}

void luge_slowest_page_fill(struct luge_page *page, struct luge_slowest_result *result,
			    const struct luge_query *wanted, struct luge_document *document)
{
	luge_page_add_origin(page, "origin", &result->session.recording,
			     &result->session.selection);
	luge_page_add_answer(page, document);
	add_view(page, result);
	add_scatter(page, result);
	luge_timelines_add(page, result, wanted, LUGE_PAGE_VIEW_BYTES - SCATTER_BYTES);
}
