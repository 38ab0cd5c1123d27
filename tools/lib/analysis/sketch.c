#include "lib/analysis/sketch.h"

#include <stdlib.h>

#include "lib/analysis/values.h"

enum {
	BARS_PER_LULL = 4,
	BARS_PER_MARK = 16,
	MIN_LULLS = 4,
};

static uint64_t doubled(uint64_t grain_ns)
{
	return grain_ns > UINT64_MAX / 2 ? UINT64_MAX : LUGE_MAX(2 * grain_ns, 1);
}

static bool is_short(const struct luge_sketch *sketch, const struct luge_bar *bar)
{
	return bar->calls > 1 || bar->end_ns - bar->start_ns < sketch->bar_grain_ns;
}

static struct luge_bar *last_bar(const struct luge_sketch *sketch)
{
	return sketch->bars.count ? &sketch->bars.items[sketch->bars.count - 1] : NULL;
}

static void join_bars(struct luge_bar *bar, struct luge_bar next)
{
	free(bar->capture);
	free(next.capture);
	bar->capture = NULL;
	bar->end_ns = next.end_ns;
	bar->duration_ns += next.duration_ns;
	bar->calls += next.calls;
	bar->is_cut |= next.is_cut;
	bar->lacks_callees |= next.lacks_callees;
	if (bar->function != next.function)
		bar->function = LUGE_NO_FUNCTION;
}

/* The deeper bars at the end are its callees, and one of its level before those is its sibling. */
static void put_bar(struct luge_sketch *sketch, struct luge_bar bar)
{
	struct luge_bar *last;

	if (!is_short(sketch, &bar)) {
		*LUGE_PUSH(&sketch->bars) = bar;
		return;
	}
	for (; (last = last_bar(sketch)) && last->level > bar.level; sketch->bars.count--) {
		free(last->capture);
		bar.lacks_callees = true;
	}
	if (last && last->level == bar.level && is_short(sketch, last) &&
	    bar.start_ns - LUGE_MIN(bar.start_ns, last->end_ns) < sketch->bar_grain_ns)
		join_bars(last, bar);
	else
		*LUGE_PUSH(&sketch->bars) = bar;
}

/* Each round works in place, since no bar moves to a later index. */
static void coarsen_bars(struct luge_sketch *sketch, size_t max_bars)
{
	for (size_t count;
	     (count = sketch->bars.count) > max_bars && sketch->bar_grain_ns < UINT64_MAX;) {
		sketch->bar_grain_ns = doubled(sketch->bar_grain_ns);
		sketch->bars.count = 0;
		for (size_t i = 0; i < count; i++)
			put_bar(sketch, sketch->bars.items[i]);
	}
}

void luge_sketch_add_call(struct luge_sketch *sketch, struct luge_bar call,
			  const struct luge_capture *capture)
{
	if (call.level >= LUGE_SKETCH_MAX_LEVELS) {
		sketch->is_too_deep = true;
		return;
	}
	if (capture) {
		call.capture = luge_xcalloc(1, sizeof(*capture));
		*call.capture = *capture;
	}
	put_bar(sketch, call);
	if (sketch->bars.count > LUGE_SKETCH_MAX_BARS)
		coarsen_bars(sketch, LUGE_SKETCH_MAX_BARS);
}

static void put_lull(struct luge_sketch *sketch, struct luge_lull lull)
{
	struct luge_lull *last =
		sketch->lulls.count ? &sketch->lulls.items[sketch->lulls.count - 1] : NULL;

	if (!last || lull.end_ns - LUGE_MIN(lull.end_ns, last->start_ns) >= sketch->lull_grain_ns) {
		*LUGE_PUSH(&sketch->lulls) = lull;
		return;
	}
	last->start_ns = LUGE_MIN(last->start_ns, lull.start_ns);
	last->end_ns = LUGE_MAX(last->end_ns, lull.end_ns);
	last->paused_ns += lull.paused_ns;
	luge_wait_add(&last->wait, lull.wait);
}

static void coarsen_lulls(struct luge_sketch *sketch, size_t max_lulls)
{
	for (size_t count;
	     (count = sketch->lulls.count) > max_lulls && sketch->lull_grain_ns < UINT64_MAX;) {
		sketch->lull_grain_ns = doubled(sketch->lull_grain_ns);
		sketch->lulls.count = 0;
		for (size_t i = 0; i < count; i++)
			put_lull(sketch, sketch->lulls.items[i]);
	}
}

void luge_sketch_add_lull(struct luge_sketch *sketch, struct luge_lull lull)
{
	put_lull(sketch, lull);
	coarsen_lulls(sketch, LUGE_SKETCH_MAX_BARS / BARS_PER_LULL);
}

void luge_sketch_add_mark(struct luge_sketch *sketch, uint64_t at_ns,
			  const struct luge_annotation *annotation)
{
	if (sketch->marks.count < LUGE_SKETCH_MAX_BARS / BARS_PER_MARK)
		*LUGE_PUSH(&sketch->marks) =
			(struct luge_sketch_mark){at_ns, luge_annotation_text(annotation)};
	else
		sketch->marks_left_out++;
}

void luge_sketch_coarsen(struct luge_sketch *sketch, size_t max_bars)
{
	coarsen_bars(sketch, max_bars);
	coarsen_lulls(sketch, LUGE_MAX(max_bars / BARS_PER_LULL, MIN_LULLS));
	for (; sketch->marks.count > max_bars / BARS_PER_MARK; sketch->marks_left_out++)
		free(sketch->marks.items[--sketch->marks.count].text);
}

void luge_sketch_release(struct luge_sketch *sketch)
{
	for (size_t i = 0; i < sketch->bars.count; i++)
		free(sketch->bars.items[i].capture);
	for (size_t i = 0; i < sketch->marks.count; i++)
		free(sketch->marks.items[i].text);
	free(sketch->bars.items);
	free(sketch->lulls.items);
	free(sketch->marks.items);
}
