#include "command/top/growth.h"

static uint64_t growth(uint64_t now, uint64_t before)
{
	return now - LUGE_MIN(now, before);
}

/* What turns a growth into a rate. */
static double per_second(const struct luge_rates *rates)
{
	return (double)LUGE_NS_PER_SECOND / (double)LUGE_MAX(rates->window_ns, 1);
}

/* A wait is recorded when it ends, so the waits can grow by more than the self time has. */
static struct luge_time_split self_growth(const struct luge_figures *now,
					  const struct luge_figures *before)
{
	return (struct luge_time_split){
		growth(now->self_ns, before->self_ns),
		{growth(now->self_wait.runnable_ns, before->self_wait.runnable_ns),
		 growth(now->self_wait.blocked_ns, before->self_wait.blocked_ns)}};
}

/* Leaves `now` with only the durations that are new. */
static void add_row(struct luge_rates *rates, const struct luge_named_function *function,
		    struct luge_figures *now, const struct luge_figures *before,
		    enum luge_time time)
{
	struct luge_function_rates row = {
		.function = function,
		.figures = {[LUGE_RATE_CALLS] =
				    (double)growth(now->calls, before->calls) * per_second(rates),
			    [LUGE_RATE_TOTAL] = (double)growth(now->total_ns, before->total_ns) *
						per_second(rates)}};

	luge_function_rates_add_self(&row, self_growth(now, before), per_second(rates));
	luge_histogram_subtract(&now->durations, &before->durations);
	luge_rates_add_row(rates, row, now, time);
}

static void add_rows(struct luge_rates *rates, struct luge_session *session,
		     const struct luge_recording *earlier)
{
	static const struct luge_figures none;
	struct luge_flat_profile profile = {0};

	luge_session_profile(session, &profile);
	for (size_t i = 0; i < profile.groups.count; i++) {
		const struct luge_named_function *function = &session->recording.functions.items[i];
		uint32_t index;
		bool is_known = luge_recording_find(earlier, function, &index) &&
				index < rates->baseline.groups.count;

		add_row(rates, function, &profile.groups.items[i],
			is_known ? &rates->baseline.groups.items[index] : &none,
			session->selection.time);
	}
	luge_flat_profile_release(&profile);
}

bool luge_rates_of_growth(struct luge_rates *rates, struct luge_session *session,
			  const struct luge_recording *earlier, uint64_t now_ns)
{
	bool has_baseline = rates->baseline_ns;

	if (has_baseline) {
		/*
		 * Keep the earlier estimate of the clock's rate: a new one would rescale all past
		 * time, which would look like growth.
		 */
		session->recording.traces.items[0].ns_per_tick =
			earlier->traces.items[0].ns_per_tick;
		rates->rows.count = 0;
		rates->shortest_ns = rates->window_ns = now_ns - rates->baseline_ns;
		add_rows(rates, session, earlier);
		rates->unmeasured_ns =
			luge_scale(growth(luge_session_totals(session)->unmeasured_ns,
					  earlier->traces.items[0].unmeasured_ns),
				   LUGE_NS_PER_SECOND, LUGE_MAX(rates->window_ns, 1));
	}
	luge_flat_profile_release(&rates->baseline);
	luge_session_profile(session, &rates->baseline);
	rates->baseline_ns = now_ns;
	return has_baseline;
}
