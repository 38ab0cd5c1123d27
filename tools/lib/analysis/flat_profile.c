#include "lib/analysis/flat_profile.h"

#include <stdlib.h>

/* Returns NULL when out of memory. */
static struct luge_figures *figures_at(struct luge_flat_profile *profile, size_t index)
{
	if (LUGE_TRY_RESERVE(&profile->groups, index + 1) < 0)
		return NULL;
	profile->groups.count = LUGE_MAX(profile->groups.count, index + 1);
	profile->has_calls = true;
	return &profile->groups.items[index];
}

static inline int add_call(struct luge_figures *figures, const struct luge_item *item)
{
	uint64_t outermost_mask = -(uint64_t)item->outermost;

	figures->seen = true;
	figures->is_lower_bound |= item->end == LUGE_END_TAIL_OUT;
	figures->calls += item->entered;
	figures->self_ns += item->leave.self_ns;
	figures->total_ns += item->leave.duration_ns & outermost_mask;
	figures->tracer_ps += item->leave.tracer_ps & outermost_mask;
	return LUGE_LIKELY(luge_end_is_whole(item->end))
		       ? luge_histogram_add(&figures->durations, item->leave.duration_ns)
		       : 0;
}

int luge_flat_profile_add_to(struct luge_flat_profile *profile, size_t index,
			     const struct luge_item *item)
{
	struct luge_figures *figures = figures_at(profile, index);

	if (!figures)
		return -ENOMEM;
	if (item->kind == LUGE_ITEM_LEAVE)
		return add_call(figures, item);
	luge_wait_add(&figures->self_wait, item->waited.self);
	if (luge_item_waiter(item)->outermost)
		luge_wait_add(&figures->total_wait, item->waited.total);
	return 0;
}

static uint32_t index_of(const struct luge_flat_profile *profile, uint32_t function,
			 uint32_t caller)
{
	if (profile->grouping == LUGE_GROUP_TOGETHER)
		return 0;
	/* LUGE_NO_FUNCTION wraps round to 0. */
	return profile->grouping == LUGE_GROUP_BY_CALLER ? caller + 1 : function;
}

/* A profile's durations are by function, so a caller gets only the extremes. */
static int add_sum(struct luge_flat_profile *profile, const struct luge_item *item)
{
	const struct luge_call_sum *sum = item->sum;
	bool is_by_caller = profile->grouping == LUGE_GROUP_BY_CALLER;
	struct luge_figures *figures;

	profile->has_calls = true;
	if (is_by_caller && !sum->is_placed)
		return 0;
	figures = figures_at(profile, index_of(profile, item->function, sum->caller));
	if (!figures)
		return -ENOMEM;
	figures->seen = true;
	figures->calls += sum->calls;
	figures->self_ns += sum->self_ns;
	luge_wait_add(&figures->self_wait, sum->waited.self);
	figures->is_lower_bound |= sum->is_lower_bound;
	if (item->outermost) {
		figures->total_ns += sum->total_ns;
		luge_wait_add(&figures->total_wait, sum->waited.total);
		figures->tracer_ps += sum->tracer_ps;
	}
	if (sum->has_extremes) {
		luge_histogram_widen(&figures->durations, sum->min_ns, sum->max_ns);
		figures->lacks_durations |= is_by_caller || !sum->has_durations;
	}
	return 0;
}

static int add_durations(struct luge_flat_profile *profile, const struct luge_item *item)
{
	struct luge_figures *figures = figures_at(profile, index_of(profile, item->function, 0));

	return figures ? luge_histogram_add_estimates(&figures->durations, item->durations.ns,
						      item->durations.count)
		       : -ENOMEM;
}

/* Not inlined, so that the loop over a batch keeps its registers. */
__attribute__((noinline)) static int add_item(struct luge_flat_profile *profile,
					      const struct luge_item *item)
{
	const struct luge_item *call =
		item->kind == LUGE_ITEM_WAITED ? luge_item_waiter(item) : item;

	if (call->kind == LUGE_ITEM_LEAVE)
		return luge_flat_profile_add_to(
			profile, index_of(profile, call->function, call->leave.caller), item);
	if (item->kind == LUGE_ITEM_SUM)
		return add_sum(profile, item);
	if (item->kind == LUGE_ITEM_DURATIONS && profile->grouping != LUGE_GROUP_BY_CALLER)
		return add_durations(profile, item);
	return 0;
}

int luge_flat_profile_add(struct luge_flat_profile *profile, struct luge_batch batch)
{
	size_t known_count =
		profile->grouping == LUGE_GROUP_BY_FUNCTION ? profile->groups.count : 0;

	for (const struct luge_item *item = batch.items; item < batch.items + batch.count; item++) {
		int error =
			LUGE_LIKELY(item->kind == LUGE_ITEM_LEAVE && item->function < known_count)
				? add_call(&profile->groups.items[item->function], item)
				: add_item(profile, item);

		if (LUGE_UNLIKELY(error))
			return error;
	}
	return 0;
}

int luge_flat_profile_merge(struct luge_flat_profile *profile,
			    const struct luge_flat_profile *other, const uint32_t *functions)
{
	size_t first_function = profile->grouping == LUGE_GROUP_BY_FUNCTION ? 0 : 1;

	profile->has_calls |= other->has_calls;
	for (size_t i = 0; i < other->groups.count; i++) {
		const struct luge_figures *more = &other->groups.items[i];
		struct luge_figures *figures;

		if (!more->seen && !more->durations.count && !more->self_tracer_ps)
			continue;
		figures =
			figures_at(profile, functions && i >= first_function
						    ? functions[i - first_function] + first_function
						    : i);
		if (!figures || luge_histogram_merge(&figures->durations, &more->durations) < 0)
			return -ENOMEM;
		figures->seen |= more->seen;
		figures->lacks_durations |= more->lacks_durations;
		figures->is_lower_bound |= more->is_lower_bound;
		figures->calls += more->calls;
		figures->total_ns += more->total_ns;
		figures->self_ns += more->self_ns;
		luge_wait_add(&figures->self_wait, more->self_wait);
		luge_wait_add(&figures->total_wait, more->total_wait);
		figures->tracer_ps += more->tracer_ps;
		figures->self_tracer_ps += more->self_tracer_ps;
	}
	return 0;
}

void luge_flat_profile_release(struct luge_flat_profile *profile)
{
	for (size_t i = 0; i < profile->groups.count; i++)
		luge_histogram_release(&profile->groups.items[i].durations);
	free(profile->groups.items);
	*profile = (struct luge_flat_profile){.grouping = profile->grouping};
}

static struct luge_digest digest_of(uint32_t index, const struct luge_figures *figures)
{
	const struct luge_histogram *durations = &figures->durations;
	struct luge_digest digest = {
		.index = index,
		.has_extremes = durations->has_extremes,
		.has_percentiles = luge_figures_have_percentiles(figures),
		.is_lower_bound = figures->is_lower_bound,
		.calls = figures->calls,
		.total_ns = figures->total_ns,
		.self_ns = figures->self_ns,
		.self_wait = figures->self_wait,
		.tracer_ps = figures->tracer_ps,
		.min_ns = durations->min,
		.max_ns = durations->max,
	};

	if (digest.has_percentiles) {
		digest.p50_ns = luge_histogram_percentile(durations, 50);
		digest.p90_ns = luge_histogram_percentile(durations, 90);
		digest.p99_ns = luge_histogram_percentile(durations, 99);
	}
	return digest;
}

int luge_flat_profile_digest(const struct luge_flat_profile *profile, luge_digests *digests)
{
	size_t count = 0;

	for (size_t i = 0; i < profile->groups.count; i++)
		count += profile->groups.items[i].seen;
	/* No spare room, since a recording can have a great many threads with a few functions. */
	*digests = (luge_digests){.items = calloc(LUGE_MAX(count, 1), sizeof(*digests->items)),
				  .capacity = count};
	if (!digests->items)
		return -ENOMEM;
	for (uint32_t i = 0; i < profile->groups.count; i++) {
		if (profile->groups.items[i].seen)
			digests->items[digests->count++] = digest_of(i, &profile->groups.items[i]);
	}
	return 0;
}

enum {
	TALLIED_BELOW_NS = 1 << 13,
	TALLY_BUCKETS = (13 - LUGE_HISTOGRAM_ROW_BITS + 1) * LUGE_HISTOGRAM_ROW_SIZE,
	CALLS_BEFORE_TALLY = 64,
};

/*
 * The short whole calls of one function that are yet to be added to its figures. Those take several
 * times the room, and so would not stay in the nearest cache.
 */
struct tally {
	uint64_t total_ns;
	uint64_t self_ns;
	uint64_t tracer_ps;
	/* The figures' extremes include this range, so only a call outside it can change them. */
	uint32_t min_ns;
	uint32_t range_ns;
	/* A call that ends in a later way than this is not whole, or could mark the figures. */
	uint8_t last_end;
	uint16_t counts[TALLY_BUCKETS];
};

struct gathering {
	struct luge_analysis analysis;
	struct luge_flat_profile profile;
	LUGE_ARRAY(struct tally *) tallies; /* by function; NULL until it has been called often */
};

static struct luge_flat_profile *profile_of(const struct luge_analysis *analysis)
{
	return &LUGE_CONTAINER_OF(analysis, struct gathering, analysis)->profile;
}

static int empty_tally(struct tally *tally, struct luge_figures *figures)
{
	int error = 0;

	figures->total_ns += tally->total_ns;
	figures->self_ns += tally->self_ns;
	figures->tracer_ps += tally->tracer_ps;
	for (uint32_t i = 0; i < TALLY_BUCKETS && !error; i++) {
		figures->calls += tally->counts[i];
		if (tally->counts[i])
			error = luge_histogram_add_estimates(
				&figures->durations, luge_histogram_middle(i), tally->counts[i]);
	}
	*tally = (struct tally){
		.min_ns = tally->min_ns, .range_ns = tally->range_ns, .last_end = tally->last_end};
	return error;
}

static int empty_tallies(struct gathering *gathering)
{
	int error = 0;

	for (size_t i = 0; i < gathering->tallies.capacity && !error; i++) {
		if (gathering->tallies.items[i])
			error = empty_tally(gathering->tallies.items[i],
					    &gathering->profile.groups.items[i]);
	}
	return error;
}

static void free_tallies(struct gathering *gathering)
{
	for (size_t i = 0; i < gathering->tallies.capacity; i++)
		free(gathering->tallies.items[i]);
	free((void *)gathering->tallies.items);
}

/* Adds any item, and keeps its function's tally up. A tally that cannot be had is not missed. */
__attribute__((noinline)) static int add_untallied(struct gathering *gathering,
						   const struct luge_item *item)
{
	int error = add_item(&gathering->profile, item);
	const struct luge_figures *figures;
	const struct luge_histogram *durations;
	struct tally **tally;

	if (error || item->kind != LUGE_ITEM_LEAVE ||
	    gathering->profile.grouping != LUGE_GROUP_BY_FUNCTION)
		return error;
	figures = &gathering->profile.groups.items[item->function];
	durations = &figures->durations;
	if (durations->count < CALLS_BEFORE_TALLY || durations->min >= TALLIED_BELOW_NS ||
	    LUGE_TRY_RESERVE(&gathering->tallies, (size_t)item->function + 1) < 0)
		return 0;
	tally = &gathering->tallies.items[item->function];
	*tally = *tally ? *tally : calloc(1, sizeof(**tally));
	if (*tally) {
		(*tally)->last_end = figures->is_lower_bound ? LUGE_END_UNWOUND : LUGE_END_TAIL;
		(*tally)->min_ns = (uint32_t)durations->min;
		(*tally)->range_ns =
			(uint32_t)(LUGE_MIN(durations->max, TALLIED_BELOW_NS - 1) - durations->min);
	}
	return 0;
}

/* A caller can be met before any of its own calls has been left. */
static inline int move_tracer_time(struct luge_flat_profile *profile, uint32_t function,
				   uint32_t caller, uint64_t tracer_ps)
{
	profile->groups.items[function].self_tracer_ps += tracer_ps;
	if (caller == LUGE_NO_FUNCTION)
		return 0;
	if (LUGE_UNLIKELY(caller >= profile->groups.count) && !figures_at(profile, caller))
		return -ENOMEM;
	profile->groups.items[caller].self_tracer_ps -= tracer_ps;
	return 0;
}

/* The batch has been added. */
static int split_tracer_time(struct luge_flat_profile *profile, struct luge_batch batch)
{
	int error = 0;

	for (const struct luge_item *item = batch.items; item < batch.items + batch.count && !error;
	     item++) {
		if (LUGE_LIKELY(item->kind == LUGE_ITEM_LEAVE))
			error = move_tracer_time(profile, item->function, item->leave.caller,
						 item->leave.tracer_ps);
		else if (item->kind == LUGE_ITEM_SUM)
			error = move_tracer_time(profile, item->function, item->sum->caller,
						 item->sum->tracer_ps);
	}
	return error;
}

static int add(struct luge_analysis *analysis, struct luge_batch batch)
{
	struct gathering *gathering = LUGE_CONTAINER_OF(analysis, struct gathering, analysis);
	int error = 0;

	for (const struct luge_item *item = batch.items; item < batch.items + batch.count && !error;
	     item++) {
		struct tally *tally = item->function < gathering->tallies.capacity
					      ? gathering->tallies.items[item->function]
					      : NULL;
		uint64_t duration_ns = item->leave.duration_ns;

		if (LUGE_UNLIKELY(!tally || item->kind != LUGE_ITEM_LEAVE ||
				  item->end > tally->last_end ||
				  duration_ns - tally->min_ns > tally->range_ns)) {
			error = add_untallied(gathering, item);
			continue;
		}
		tally->self_ns += item->leave.self_ns;
		tally->total_ns += duration_ns * item->outermost;
		tally->tracer_ps += item->leave.tracer_ps * item->outermost;
		if (LUGE_UNLIKELY(++tally->counts[luge_histogram_bucket(duration_ns)] ==
				  UINT16_MAX))
			error = empty_tally(tally,
					    &gathering->profile.groups.items[item->function]);
	}
	if (!error && gathering->profile.splits_tracer_time)
		error = split_tracer_time(&gathering->profile, batch);
	return error;
}

static int init(struct luge_analysis *fork, const struct luge_analysis *whole)
{
	profile_of(fork)->grouping = profile_of(whole)->grouping;
	profile_of(fork)->splits_tracer_time = profile_of(whole)->splits_tracer_time;
	return 0;
}

static int merge(struct luge_analysis *whole, struct luge_analysis *fork, const uint32_t *functions)
{
	if (empty_tallies(LUGE_CONTAINER_OF(fork, struct gathering, analysis)) < 0)
		return -ENOMEM;
	return luge_flat_profile_merge(profile_of(whole), profile_of(fork), functions);
}

static void release(struct luge_analysis *fork)
{
	free_tallies(LUGE_CONTAINER_OF(fork, struct gathering, analysis));
	luge_flat_profile_release(profile_of(fork));
}

int luge_flat_profile_read(struct luge_flat_profile *profile, struct luge_reading *reading,
			   struct luge_name_filter *wanted)
{
	static const struct luge_analysis_ops ops = {add, sizeof(struct gathering), init, merge,
						     release};
	bool needs_others = profile->grouping != LUGE_GROUP_TOGETHER ||
			    reading->selection->max_depth != UINT64_MAX;
	struct luge_query query = {.wanted = wanted,
				   .scope = needs_others ? LUGE_SCOPE_WANTED
							 : LUGE_SCOPE_WANTED_ALONE};
	struct gathering gathering = {.analysis = {&ops}, .profile = *profile};
	int error = luge_read(reading, &query, NULL, &gathering.analysis);

	if (!error)
		error = empty_tallies(&gathering);
	free_tallies(&gathering);
	*profile = gathering.profile;
	return error;
}
