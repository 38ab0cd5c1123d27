/* The slowest calls, for people to read. */
#include <stdio.h>
#include <stdlib.h>

#include "command/data_warnings.h"
#include "command/replay_hint.h"
#include "command/slowest/result.h"
#include "command/trigger.h"
#include "lib/recording/recording.h"
#include "lib/render/terminal.h"
#include "lib/util/composer.h"
#include "lib/util/escape.h"
#include "lib/util/human.h"

enum {
	CALLERS_SHOWN = 6,
	LABEL_COLUMNS = 8,
};

/* It is shortened to one of so many equal shares of a line. */
static void print_name(const struct luge_slowest_result *result, uint32_t function, size_t shares)
{
	size_t columns = luge_terminal_columns();
	char *name = luge_fit_name(luge_slowest_result_function(result, function)->name,
				   (columns - LUGE_MIN(columns, LABEL_COLUMNS)) / shares);

	fputs(name, stdout);
	free(name);
}

static void print_label(const char *label)
{
	printf("\n%-*s", LABEL_COLUMNS, label);
}

static void print_heading(const struct luge_slowest_result *result,
			  const struct luge_slow_call *slow)
{
	const struct luge_typical *typical = luge_slowest_result_typical(result, slow);

	printf("\n%s#%-*zu", luge_style(LUGE_STYLE_BOLD), LABEL_COLUMNS - 1,
	       (size_t)(slow - result->slowest.calls.items) + 1);
	print_name(result, slow->call.function, 1);
	if (luge_slowest_result_function(result, slow->call.function)->is_partial)
		fputs(LUGE_PARTIAL_TAG, stdout);
	fputs(luge_style(LUGE_STYLE_PLAIN), stdout);
	print_label("Took");
	printf("%s%s%s", luge_style(LUGE_STYLE_YELLOW),
	       luge_human_duration(slow->call.duration_ns).text, luge_style(LUGE_STYLE_PLAIN));
	if (!typical->calls && luge_slow_call_is_partly_covered(slow))
		fputs("; there is no typical call to compare it with", stdout);
	else if (!typical->calls)
		fputs("; it is the only call, so all its time counts as excess", stdout);
	else if (!luge_slowest_result_excess_ns(result, slow))
		printf(", no more than a typical call (%s)",
		       luge_human_duration(typical->duration_ns).text);
	else
		printf(", which is %s more than a typical call (%s)",
		       luge_human_duration(luge_slowest_result_excess_ns(result, slow)).text,
		       luge_human_duration(typical->duration_ns).text);
}

/* Frees the text. */
static void print_if_any(const char *label, char *text)
{
	if (*text) {
		print_label(label);
		fputs(text, stdout);
	}
	free(text);
}

static void print_values(const struct luge_values *values)
{
	print_if_any("With", luge_values_arguments_text(values));
	print_if_any("Result", luge_values_result_text(values));
	for (size_t i = 0; i < values->callers.count; i++)
		print_if_any(i ? "" : "From", luge_visible(values->callers.items[i]));
}

static void print_trigger(const struct luge_slow_call *slow)
{
	const struct luge_tracefile *snapshot = slow->trigger->snapshot;

	print_label("Trigger");
	luge_put_visible(stdout, snapshot->snapshot.trigger);
	fputs(", in ", stdout);
	luge_put_visible(stdout, snapshot->path);
	print_label("Covers");
	luge_trigger_print_coverage(snapshot, luge_slow_call_covered_ns(slow));
	if (luge_slow_call_is_partly_covered(slow)) {
		print_label("");
		fputs("The causes below are shares of the part that is covered.", stdout);
	}
}

static void print_when(const struct luge_slowest_result *result, const struct luge_slow_call *slow)
{
	uint64_t unix_ns = result->session.recording.start_unix_ns + luge_slow_call_start_ns(slow);
	char *start = luge_exact_time(luge_slow_call_start_ns(slow));

	print_label("When");
	printf("%s into the recording, at %s.%06u UTC", start, luge_human_date(unix_ns).text,
	       (unsigned)(unix_ns % LUGE_NS_PER_SECOND / 1000));
	free(start);
}

static void print_where(struct luge_slowest_result *result, const struct luge_slow_call *slow)
{
	struct luge_source source =
		luge_function_source(&result->session.recording, slow->call.function);
	size_t shown = LUGE_MIN(slow->callers.count, CALLERS_SHOWN);
	char *where = luge_xasprintf("thread %u \"%s\" of process %u (%s) on %s", slow->thread->tid,
				     slow->thread->name, slow->trace->process.pid,
				     luge_base_name(slow->trace->executable), slow->trace->host);

	print_label("Where");
	luge_put_visible(stdout, where);
	free(where);
	if (shown)
		print_label("Under");
	if (shown < slow->callers.count)
		printf("(%zu more) > ", slow->callers.count - shown);
	for (size_t left = shown; left; left--) {
		print_name(result, slow->callers.items[slow->callers.count - left],
			   LUGE_MIN(shown, 2));
		fputs(left > 1 ? " > " : "", stdout);
	}
	if (source.file) {
		print_label("Source");
		luge_put_visible(stdout, source.file);
		printf(":%u", source.line);
	}
	putchar('\n');
}

static void print_counts(const struct luge_slowest_result *result)
{
	const struct luge_slowest *slowest = &result->slowest;

	if (slowest->calls.count)
		printf("The slowest %zu of %s whole call%s of ", slowest->calls.count,
		       luge_human_count(slowest->whole_calls).text,
		       luge_plural(slowest->whole_calls));
	else
		fputs("There is no whole call of ", stdout);
	luge_put_visible(stdout, result->target.pattern);
	puts(".");
	if (slowest->nested_calls)
		printf("They include %s nested call%s.\n",
		       luge_human_count(slowest->nested_calls).text,
		       luge_plural(slowest->nested_calls));
	if (slowest->partial_calls)
		printf("Left out: %s open or cut call%s, seen for up to %s; "
		       "luge replay shows where.\n",
		       luge_human_count(slowest->partial_calls).text,
		       luge_plural(slowest->partial_calls),
		       luge_human_duration(slowest->longest_partial_ns).text);
}

void luge_slowest_result_print_text(struct luge_slowest_result *result)
{
	char *replay = luge_slowest_result_replay_hint(result);

	print_counts(result);
	for (size_t i = 0; i < result->slowest.calls.count; i++) {
		const struct luge_slow_call *slow = &result->slowest.calls.items[i];
		struct luge_table causes = luge_slowest_result_list_causes(result, slow);

		print_heading(result, slow);
		print_values(&slow->values);
		if (slow->trigger)
			print_trigger(slow);
		print_when(result, slow);
		print_where(result, slow);
		if (causes.cells.count) {
			putchar('\n');
			luge_table_print_text(&causes);
		}
		luge_table_release(&causes);
	}
	if (replay)
		printf("\nA typical call is the mean of those within %d%% of the median.\n"
		       "Self time includes waiting and untraced callees.\n"
		       "The times leave out %s that the agent paused threads for.\n"
		       "To see the slowest call:\n  %s\n",
		       LUGE_TYPICAL_PERCENT,
		       luge_human_duration(result->session.totals.paused_ns).text, replay);
	free(replay);
}
