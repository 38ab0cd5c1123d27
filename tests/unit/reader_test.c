/*
 * Pairs scripts (see script.h) with the items that a reader gives for them. In an outline, a call
 * is "f@START{ ... }END=DURATION/SELF", with how it ended unless it returned. A "?" marks a call
 * whose entry was not seen, and a "*" one inside another of the same function. Waits are
 * "BLOCKED+RUNNABLE", and those of a call come before its end as "[TOTAL/SELF]".
 */
#include "lib/reader/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/trace/profile_merge.h"
#include "lib/write/profile.h"
#include "script.h"
#include "trace_writer.h"
#include "unit.h"

static FILE *files[2];
static size_t file_count;
static struct luge_recording recording;
static struct luge_selection selection;
static struct luge_query query;
static luge_stretches stretches;
static struct luge_totals totals; /* of the latest read */

static int close_files(void **state __attribute__((unused)))
{
	luge_selection_release(&selection);
	luge_recording_release(&recording);
	free(stretches.items);
	stretches = (luge_stretches){0};
	while (file_count)
		fclose(files[--file_count]);
	return 0;
}

static void open_files(FILE *first, FILE *second)
{
	files[0] = first;
	files[1] = second;
	file_count = second ? 2 : 1;
	load_files(&recording, files, file_count);
	luge_selection_init(&selection);
	query = (struct luge_query){.has_enters = true, .has_details = true};
	assert_int_equal(luge_stretches_of(&recording, &selection, &stretches), 0);
	assert_int_equal(stretches.count, 1);
}

static void open_script(const char *script)
{
	open_files(script_write(script, LUGE_MODE_TRACE, ALL_CHUNKS), NULL);
}

static const char *name_of(uint32_t function)
{
	return function == LUGE_NO_FUNCTION ? "" : recording.functions.items[function].name;
}

static void describe_call(FILE *out, const struct luge_item *item, uint32_t *depth)
{
	if (item->kind == LUGE_ITEM_ENTER) {
		assert_int_equal(item->depth, (*depth)++);
		fprintf(out, " %s%s%s@%" PRIu64 "{", item->entered ? "" : "?",
			item->outermost ? "" : "*", name_of(item->function), item->at_ns);
		return;
	}
	assert_true(!query.has_enters || item->depth == --*depth);
	fprintf(out, " }%" PRIu64 "=%" PRIu64 "/%" PRIu64, item->at_ns, item->leave.duration_ns,
		item->leave.self_ns);
	if (item->end != LUGE_END_RETURN)
		fprintf(out, ",%s",
			item->end == LUGE_END_TAIL_OUT ? "out" : luge_end_name(item->end));
}

static void describe_wait(FILE *out, const char *before, struct luge_wait wait)
{
	fprintf(out, "%s%" PRIu64 "+%" PRIu64, before, wait.blocked_ns, wait.runnable_ns);
}

static void describe_waited(FILE *out, const struct luge_waited *waited)
{
	if (!luge_wait_ns(waited->total))
		return;
	describe_wait(out, " [", waited->total);
	describe_wait(out, "/", waited->self);
	fputc(']', out);
}

static void describe_other(FILE *out, const struct luge_item *item)
{
	switch (item->kind) {
	case LUGE_ITEM_CAPTURE:
		fprintf(out, " (%" PRIu64 ")", item->capture->arguments[0]);
		if (item->capture->has_result)
			fprintf(out, "->%" PRIu64, item->capture->result);
		break;
	case LUGE_ITEM_PAUSE:
	case LUGE_ITEM_SWITCHED_OFF:
		fprintf(out, " %s@%" PRIu64 "-%" PRIu64,
			item->kind == LUGE_ITEM_PAUSE ? "pause" : "off", item->at_ns, item->end_ns);
		break;
	case LUGE_ITEM_GAP:
	case LUGE_ITEM_OVERWRITTEN:
		fprintf(out, " %s@%" PRIu64, item->kind == LUGE_ITEM_GAP ? "gap" : "overwritten",
			item->at_ns);
		break;
	case LUGE_ITEM_ANNOTATION:
		fprintf(out, " '%s@%" PRIu64, item->annotation->payload, item->at_ns);
		break;
	case LUGE_ITEM_WAIT:
		describe_wait(out, " ~", item->wait);
		fprintf(out, "@%" PRIu64, item->at_ns);
		break;
	case LUGE_ITEM_WAITED:
		assert_int_equal(luge_item_waiter(item)->kind, LUGE_ITEM_LEAVE);
		describe_waited(out, &item->waited);
		break;
	case LUGE_ITEM_SEQUEL:
		fprintf(out, " after-%s@%" PRIu64 "=%" PRIu64, name_of(item->function), item->at_ns,
			item->sequel_ns);
		break;
	case LUGE_ITEM_SUM:
		describe_waited(out, &item->sum->waited);
		fprintf(out, " %s>%s:%" PRIu64 "=%" PRIu64 "/%" PRIu64, name_of(item->sum->caller),
			name_of(item->function), item->sum->calls, item->sum->total_ns,
			item->sum->self_ns);
		fputs(item->sum->is_lower_bound ? ",out" : "", out);
		break;
	default:
		assert_in_range(item->kind, LUGE_ITEM_THREAD_BEGIN, LUGE_ITEM_THREAD_END);
	}
}

static void check_outline(struct luge_reader *reader, const char *expected)
{
	struct luge_batch batch;
	uint32_t depth = 0;
	int status, open_threads = 0;
	size_t bytes;
	char *text;
	FILE *out = open_memstream(&text, &bytes);

	luge_reader_seek(reader, stretches.items, stretches.count);
	while ((status = luge_reader_next(reader, &batch)) > 0) {
		for (size_t i = 0; i < batch.count; i++) {
			const struct luge_item *item = &batch.items[i];

			open_threads += item->kind == LUGE_ITEM_THREAD_BEGIN;
			assert_int_equal(open_threads, item->kind != LUGE_ITEM_SUM);
			open_threads -= item->kind == LUGE_ITEM_THREAD_END;
			if (luge_item_is_call(item))
				describe_call(out, item, &depth);
			else
				describe_other(out, item);
		}
	}
	fclose(out);
	assert_int_equal(status, 0);
	assert_int_equal(open_threads, 0);
	assert_string_equal(text + (bytes > 0), expected);
	free(text);
}

/* It reads twice, since a reader can be sent back, and checks that the trace stays as it was. */
static void expect(const char *outline)
{
	const struct luge_tracefile *trace = stretches.items->trace;
	const struct luge_tracefile_thread *thread = stretches.items->thread;
	uint8_t trace_before[sizeof(*trace)], thread_before[sizeof(*thread)];
	struct luge_catalog catalog;
	struct luge_reader *reader;

	memcpy(trace_before, trace, sizeof(*trace));
	if (thread)
		memcpy(thread_before, thread, sizeof(*thread));
	stretches.items->from_ns = selection.from_ns;
	assert_int_equal(luge_catalog_open(&catalog, &recording, &selection, &query), 0);
	assert_int_equal(luge_reader_open(&catalog, &reader), 0);
	check_outline(reader, outline);
	totals = luge_reader_findings(reader)->totals;
	check_outline(reader, outline);
	luge_reader_close(reader);
	luge_catalog_close(&catalog);
	assert_memory_equal(trace, trace_before, sizeof(*trace));
	if (thread)
		assert_memory_equal(thread, thread_before, sizeof(*thread));
}

#define NESTED "10 +a 20 +b 22 +c 25 -c 30 -b 40 +a 42 +c 52 -c 60 -a 70 -a"

TEST(calls_nest)
{
	open_script(NESTED);
	expect("a@10{ b@20{ c@22{ }25=3/3 }30=10/7 *a@40{ c@42{ }52=10/10 }60=20/10 }70=60/30");
	assert_int_equal(totals.calls, 5);
	query.has_enters = false;
	expect("}25=3/3 }30=10/7 }52=10/10 }60=20/10 }70=60/30");
}

TEST(a_tail_caller_ends_with_its_callee)
{
	open_script("10 +a 20 >b 35 -b 40 +c 45 ^");
	expect("a@10{ b@20{ }35=15/15 }35=25/10,tail c@40{ }45=5/5,out");
}

TEST(skipped_calls_are_unwound_and_the_last_stay_open)
{
	open_script("10 +a 20 +b 30 +c 45 -a 90 +d");
	expect("a@10{ b@20{ c@30{ }45=15/15,unwound }45=25/10,unwound }45=35/10 "
	       "d@90{ }100=10/10,open");
}

TEST(a_pause_is_in_no_duration)
{
	open_script("10 +a 20 +b 22 ( 29 ) 30 -b 40 -a");
	expect("a@10{ b@20{ pause@22-29 }30=3/3 }40=23/20");
	assert_int_equal(totals.paused_ns, 7);
}

#define CHUNKED "10 +a 20 +b | 30 -b 40 +c | 50 -c 60 +d | 70 -d 80 -a"

TEST(a_gap_cuts_the_open_calls)
{
	open_files(script_write(CHUNKED, LUGE_MODE_TRACE, 0xd), NULL);
	expect("a@10{ b@20{ }20=0/0,cut }20=10/10,cut gap@20 "
	       "?a@40{ ?c@40{ }50=10/10,cut d@60{ }70=10/10 }80=40/20,cut");
}

TEST(switching_off_cuts_the_open_calls)
{
	open_script("10 +a 20 off 30 on 40 +b 45 -b");
	expect("a@10{ }20=10/10,cut off@20-30 b@40{ }45=5/5");
}

TEST(a_window_cuts_times_and_counts_the_calls_that_begin_in_it)
{
	open_script(NESTED);
	selection.from_ns = 27;
	selection.to_ns = 55;
	expect("?a@27{ ?b@27{ }30=3/3,cut *a@40{ c@42{ }52=10/10 }55=15/5,cut }55=28/10,cut");
	assert_int_equal(totals.calls, 2);
}

TEST(a_short_call_gives_its_time_to_its_caller)
{
	open_script(NESTED);
	selection.min_ns = 10;
	expect("a@10{ b@20{ }30=10/10 *a@40{ c@42{ }52=10/10 }60=20/10 }70=60/30");
	selection.min_ns = 11;
	expect("a@10{ *a@40{ }60=20/20 }70=60/40");
}

TEST(depth_counts_the_selected_calls)
{
	open_script(NESTED);
	selection.max_depth = 2;
	expect("a@10{ b@20{ }30=10/10 *a@40{ }60=20/20 }70=60/30");
	assert_false(luge_name_filter_add_list(&selection.functions, LUGE_FILTER_SKIP, "b"));
	expect("a@10{ c@22{ }25=3/3 *a@40{ }60=20/20 }70=60/37");
}

TEST(inside_keeps_a_function_and_what_it_calls)
{
	open_script(NESTED);
	assert_false(luge_name_filter_add_list(&selection.inside, LUGE_FILTER_ONLY, "b"));
	expect("b@20{ c@22{ }25=3/3 }30=10/7");
}

TEST(captures_and_annotations_come_on_request)
{
	open_script("10 =7 +a 15 'hello 20 +b 30 -b 40 =9 -a");
	expect("(7) a@10{ 'hello@15 b@20{ }30=10/10 (7)->9 }40=30/20");
	query.has_details = false;
	expect("a@10{ b@20{ }30=10/10 }40=30/20");
}

#define WAITING "10 +a 20 +b 40 ~12,3 -b 50 +c 55 -c 70 ~0,10 -a"

TEST(a_wait_is_the_innermost_calls_own_and_in_its_callers_totals)
{
	open_script(WAITING);
	expect("a@10{ b@20{ ~12+3@25 [12+3/12+3] }40=20/20 c@50{ }55=5/5 ~0+10@60 "
	       "[12+13/0+10] }70=60/35");
	query = (struct luge_query){0};
	expect("[12+3/12+3] }40=20/20 }55=5/5 [12+13/0+10] }70=60/35");
}

TEST(another_time_changes_durations_but_neither_self_times_nor_waits)
{
	open_script(WAITING);
	query = (struct luge_query){0};
	selection.time = LUGE_TIME_CPU;
	expect("[12+3/12+3] }40=5/20 }55=5/5 [12+13/0+10] }70=35/35");
	selection.time = LUGE_TIME_OFF_CPU;
	expect("[12+3/12+3] }40=15/20 }55=0/5 [12+13/0+10] }70=25/35");
}

TEST(a_call_that_is_left_out_gives_its_waits_to_its_caller)
{
	open_script(WAITING);
	query.has_details = false;
	selection.min_ns = 21;
	expect("a@10{ [12+13/12+13] }70=60/60");
	selection.min_ns = 0;
	selection.max_depth = 1;
	expect("a@10{ [12+13/12+13] }70=60/60");
	selection.max_depth = UINT64_MAX;
	assert_false(luge_name_filter_add_list(&selection.functions, LUGE_FILTER_SKIP, "b"));
	expect("a@10{ c@50{ }55=5/5 [12+13/12+13] }70=60/55");
}

TEST(a_window_cuts_waits)
{
	open_script(WAITING);
	selection.from_ns = 30;
	selection.to_ns = 38;
	expect("?a@30{ ?b@30{ ~7+1@30 [7+1/7+1] }38=8/8,cut [7+1/0+0] }38=8/0,cut");
}

TEST(a_wait_is_never_longer_than_its_call)
{
	open_script("10 +a 20 +b 30 ~12,3 -b 40 -a");
	query.has_details = false;
	expect("a@10{ b@20{ [7+3/7+3] }30=10/10 [7+3/0+0] }40=30/20");
}

TEST(a_library_call_is_its_callers_self_time_unless_it_is_asked_for)
{
	open_script("10 +a 20 =4 +R 50 ~25,0 =9 -R 60 -a");
	expect("a@10{ ~25+0@25 [25+0/25+0] }60=50/50");
	assert_int_equal(totals.calls, 1);
	assert_int_equal(recording.functions.count, 1);
	selection.has_libcalls = true;
	expect("a@10{ (4) read@20{ ~25+0@25 [25+0/25+0] (4)->9 }50=30/30 [25+0/0+0] }60=50/20");
	assert_int_equal(totals.calls, 2);
}

TEST(a_tail_caller_keeps_the_time_of_a_library_call)
{
	open_script("10 +a 20 +b 22 >R 50 -R 52 +c 54 > 58 < 60 -a");
	expect("a@10{ b@20{ }50=30/30,tail c@52{ }58=6/6,tail }60=50/14");
	selection.has_libcalls = true;
	expect("a@10{ b@20{ read@22{ }50=28/28 }50=30/2,tail c@52{ }58=6/6,tail }60=50/14");
}

/* The reader's fast loop takes only runs of several slots. */
TEST(an_exit_with_no_id_ends_a_whole_chain_of_tail_calls)
{
	open_script(
		"1 +a 2 +b 3 >c 4 > 6 < 7 +b 8 > 11 < 12 +d 13 -d 14 +d 15 -d 16 +d 17 -d 18 -a");
	query = (struct luge_query){0};
	expect("}6=3/3,tail }6=4/1,tail }11=4/4,tail }13=1/1 }15=1/1 }17=1/1 }18=17/6");
}

TEST(after_its_last_event_a_thread_is_blocked_only_in_a_blocking_library_call)
{
	open_script("10 +a 40 +R");
	expect("a@10{ ~60+0@40 [60+0/60+0] }100=90/90,open");
	assert_int_equal(totals.unmeasured_ns, 0);
	close_files(NULL);
	open_script("10 +a 40 +M");
	expect("a@10{ }100=90/90,open");
	assert_int_equal(totals.unmeasured_ns, 60);
}

TEST(a_sequel_lasts_until_the_callers_next_event_and_has_no_pause)
{
	open_script("10 +a 20 +b 25 >c 30 ^ 1000 ( 1500 ) 9030 +d 9040 ^ 9050 -a");
	query = (struct luge_query){.has_sequels = true};
	expect("}30=5/5,out }30=10/5,out pause@1000-1500 after-b@30=8500 }9040=10/10,out "
	       "}9050=8540/8520");
	query.has_sequels = false;
	expect("}30=5/5,out }30=10/5,out pause@1000-1500 }9040=10/10,out }9050=8540/8520");
}

static void open_profile(const struct luge_path *paths, size_t count)
{
	struct luge_profile profile;
	struct trace_writer writer;

	assert_int_equal(luge_profile_merge_init(&profile), 0);
	for (size_t i = 0; i < count; i++)
		assert_true(luge_profile_merge_path(&profile, paths[i].parent, &paths[i]));
	trace_writer_begin(&writer, LUGE_MODE_PROFILE);
	luge_put_profile(&writer.content, LUGE_HEADER_BYTES, LUGE_MODE_PROFILE, &profile);
	luge_profile_release(&profile);
	open_files(trace_writer_finish(&writer, SCRIPT_END_NS), NULL);
}

TEST(a_profile_gives_waits_and_lower_bounds)
{
	static const struct luge_path paths[] = {
		{.parent = LUGE_PATH_ROOT,
		 .function = 1,
		 .calls = 1,
		 .total_ticks = 90,
		 .self_wait = {.runnable_ns = 5}},
		{.parent = LUGE_PATH_FIRST,
		 .function = 2,
		 .calls = 2,
		 .total_ticks = 50,
		 .marks = LUGE_PATH_JUMPED_OUT},
		{.parent = LUGE_PATH_FIRST + 1,
		 .function = LUGE_FIRST_LIBCALL + LUGE_LIBCALL_read,
		 .calls = 4,
		 .total_ticks = 20,
		 .self_wait = {.blocked_ns = 18}},
	};

	open_profile(paths, LUGE_COUNT_OF(paths));
	expect("[18+5/0+5] >a:1=90/40 [18+0/18+0] a>b:2=50/50,out");
	selection.has_libcalls = true;
	selection.time = LUGE_TIME_CPU;
	expect("[18+5/0+5] >a:1=67/40 [18+0/0+0] a>b:2=32/30,out [18+0/18+0] b>read:4=2/20");
}

TEST(a_profile_gives_sums)
{
	static const struct luge_path paths[] = {
		{.parent = LUGE_PATH_ROOT, .function = 1, .calls = 1, .total_ticks = 90},
		{.parent = LUGE_PATH_FIRST, .function = 2, .calls = 2, .total_ticks = 50},
		{.parent = LUGE_PATH_FIRST + 1, .function = 3, .calls = 4, .total_ticks = 20},
	};

	open_profile(paths, LUGE_COUNT_OF(paths));
	expect(">a:1=90/40 a>b:2=50/30 b>c:4=20/20");
	assert_int_equal(totals.calls, 7);
	assert_false(luge_name_filter_add_list(&selection.functions, LUGE_FILTER_SKIP, "b"));
	expect(">a:1=90/70 a>c:4=20/20");
}

/* The chunks of CHUNKED begin at the slots 0, 3, 5 and 7. */
static void check_seeking(void)
{
	expect("a@10{ b@20{ }30=10/10 c@40{ }50=10/10 d@60{ }70=10/10 }80=70/40");
	stretches.items->first_slot = 6;
	expect("?a@40{ ?c@40{ }50=10/10,cut d@60{ }70=10/10 }80=40/20,cut");
	stretches.items->first_slot = 3;
	stretches.items->end_slot = 6;
	expect("?a@20{ ?b@20{ }30=10/10,cut c@40{ }50=10/10 d@60{ }60=0/0,cut }60=40/20,cut");
}

TEST(a_stretch_begins_at_a_checkpoint_and_ends_with_a_run)
{
	open_script(CHUNKED);
	check_seeking();
}

TEST(a_thread_in_overlapping_pieces_reads_as_one)
{
	open_files(script_write(CHUNKED, LUGE_MODE_RING, 0x3),
		   script_write(CHUNKED, LUGE_MODE_RING, 0xe));
	assert_int_equal(stretches.items->thread->pieces.count, 2);
	check_seeking();
}

TEST(what_lies_between_two_pieces_was_overwritten)
{
	open_files(script_write(CHUNKED, LUGE_MODE_RING, 0x1),
		   script_write(CHUNKED, LUGE_MODE_RING, 0x8));
	expect("a@10{ b@20{ }20=0/0,cut }20=10/10,cut overwritten@20 "
	       "?a@60{ ?d@60{ }70=10/10,cut }80=20/10,cut");
	stretches.items->first_slot = 7;
	expect("?a@60{ ?d@60{ }70=10/10,cut }80=20/10,cut");
}

#define CASE(name) cmocka_unit_test_teardown(name, close_files)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(calls_nest),
		CASE(a_tail_caller_ends_with_its_callee),
		CASE(skipped_calls_are_unwound_and_the_last_stay_open),
		CASE(a_pause_is_in_no_duration),
		CASE(a_gap_cuts_the_open_calls),
		CASE(switching_off_cuts_the_open_calls),
		CASE(a_window_cuts_times_and_counts_the_calls_that_begin_in_it),
		CASE(a_short_call_gives_its_time_to_its_caller),
		CASE(depth_counts_the_selected_calls),
		CASE(inside_keeps_a_function_and_what_it_calls),
		CASE(captures_and_annotations_come_on_request),
		CASE(a_wait_is_the_innermost_calls_own_and_in_its_callers_totals),
		CASE(another_time_changes_durations_but_neither_self_times_nor_waits),
		CASE(a_call_that_is_left_out_gives_its_waits_to_its_caller),
		CASE(a_window_cuts_waits),
		CASE(a_wait_is_never_longer_than_its_call),
		CASE(a_library_call_is_its_callers_self_time_unless_it_is_asked_for),
		CASE(a_tail_caller_keeps_the_time_of_a_library_call),
		CASE(an_exit_with_no_id_ends_a_whole_chain_of_tail_calls),
		CASE(after_its_last_event_a_thread_is_blocked_only_in_a_blocking_library_call),
		CASE(a_sequel_lasts_until_the_callers_next_event_and_has_no_pause),
		CASE(a_profile_gives_waits_and_lower_bounds),
		CASE(a_profile_gives_sums),
		CASE(a_stretch_begins_at_a_checkpoint_and_ends_with_a_run),
		CASE(a_thread_in_overlapping_pieces_reads_as_one),
		CASE(what_lies_between_two_pieces_was_overwritten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
