/* Reads and seeks in a scripted trace, with its index and without. */
#include "lib/trace/runs.h"

#include <stdlib.h>
#include <unistd.h>

#include "calls/checkpoint.h"
#include "format/chunk.h"
#include "format/index.h"
#include "lib/load/load.h"
#include "lib/util/files.h"
#include "lib/write/chunks.h"
#include "unit.h"

/*
 * Threads take turns to write a chunk. Each chunk enters a frame, pauses, and calls a leaf; the
 * frame ends in the next. Slot number n has the time START_TICKS + n * SLOT_TICKS.
 */
enum {
	THREADS = 3,
	CHUNKS = 300, /* of each thread */
	CHUNK_SLOTS = 6,
	CHUNK_EVENTS = 4,
	CHUNK_ENTRIES = 2,
	CHECKPOINT_SLOTS = 2, /* the stack, and the frame */
	CHUNKS_PER_CHECKPOINT = 4,
	CHUNKS_PER_DATE = 12,
	START_TICKS = 1000000,
	SLOT_TICKS = 1000,
	SP = 0x8000,
	END_SEQUENCE = CHUNKS * CHUNK_SLOTS,
};

static struct luge_bytes content = {.allocator = &luge_libc_allocator};
static struct luge_indexer indexer;
static uint64_t offsets[CHUNKS]; /* of the first thread's chunks */
static uint64_t first_list_offset, index_offset;

static FILE *file;
static struct luge_tracefile trace;
static struct luge_runs runs;

static uint64_t ticks_of(uint64_t sequence)
{
	return START_TICKS + sequence * SLOT_TICKS;
}

static struct luge_slot slot_at(uint64_t sequence)
{
	static const struct {
		unsigned kind, function;
	} script[CHUNK_SLOTS] = {{LUGE_SLOT_EXIT, 1},        {LUGE_SLOT_ENTRY, 1},
				 {LUGE_SLOT_PAUSE_BEGIN, 0}, {LUGE_SLOT_PAUSE_END, 0},
				 {LUGE_SLOT_ENTRY, 2},       {LUGE_SLOT_EXIT, 2}};
	unsigned function = script[sequence % CHUNK_SLOTS].function;

	return luge_slot_make(luge_slot_word(script[sequence % CHUNK_SLOTS].kind, function),
			      SP - 64 * function, ticks_of(sequence));
}

static void end_section(void)
{
	uint64_t offset = LUGE_HEADER_BYTES + content.size;
	struct luge_section_end end = luge_indexer_close(&indexer, offset);

	luge_bytes_put(&content, end.list, end.bytes);
	first_list_offset = first_list_offset ? first_list_offset : offset;
	index_offset = end.index_offset;
}

static void put_events(struct luge_packer *packer, struct luge_calls *calls, uint32_t serial,
		       uint64_t number)
{
	static uint8_t packed[LUGE_PACKED_MAX_BYTES];
	uint64_t sequence = number * CHUNK_SLOTS, end_ticks = ticks_of(sequence + CHUNK_SLOTS);
	struct luge_events_record record = {.thread = {serial, serial, "scripted"},
					    .sequence = sequence,
					    .events_before = number * CHUNK_EVENTS,
					    .anchor = {end_ticks, end_ticks},
					    .slot_count = CHUNK_SLOTS,
					    .event_count = CHUNK_EVENTS};
	struct luge_slot slots[CHECKPOINT_SLOTS + CHUNK_SLOTS], *own = slots;
	const struct luge_chunk *chunk;
	size_t start = content.size;
	uint8_t *end;

	if (number && number % CHUNKS_PER_CHECKPOINT == 0) {
		assert_int_equal(luge_calls_checkpoint_count(calls), CHECKPOINT_SLOTS);
		luge_calls_checkpoint(calls, slots);
		record.checkpoint_count = CHECKPOINT_SLOTS;
		own += CHECKPOINT_SLOTS;
	}
	for (size_t i = 0; i < CHUNK_SLOTS; i++)
		own[i] = slot_at(sequence + i);
	luge_packer_begin(packer);
	luge_packer_add(packer, slots, record.checkpoint_count + CHUNK_SLOTS);
	assert_int_equal(luge_packer_entry_count(packer), CHUNK_ENTRIES);
	end = luge_packer_finish(packer, packed);
	if (number && number % CHUNKS_PER_DATE == 0)
		end += luge_dates_write(calls, number * CHUNK_ENTRIES, end);
	assert_int_equal(luge_calls_feed(calls, own, CHUNK_SLOTS), 0);
	luge_put_chunk(&content, LUGE_CHUNK_EVENTS, &record, sizeof(record), packed,
		       (size_t)(end - packed));
	chunk = (const void *)(content.data + start);
	luge_indexer_add(&indexer, LUGE_HEADER_BYTES + start, chunk, chunk + 1);
	if (serial == 1)
		offsets[number] = LUGE_HEADER_BYTES + start;
}

/* The chunks after the last full section are left unindexed, as by a writer that is killed. */
static int write_script(void **state __attribute__((unused)))
{
	const struct luge_process_record process = {.clock = LUGE_CLOCK_MONOTONIC,
						    .start = {START_TICKS, START_TICKS}};
	const struct luge_slot stack = luge_slot_make_stack(LUGE_STACK_THREAD, SP / 2, SP);
	struct luge_packer *packer = luge_packer_new();
	struct luge_calls calls[THREADS];

	luge_indexer_init(&indexer);
	luge_put_process(&content, &process, &(struct luge_tracefile){.host = "host"});
	for (size_t t = 0; t < THREADS; t++) {
		assert_int_equal(luge_calls_init(&calls[t], &luge_libc_allocator, NULL), 0);
		assert_int_equal(luge_calls_feed(&calls[t], &stack, 1), 0);
	}
	for (uint32_t i = 0; i < THREADS * CHUNKS; i++) {
		if (luge_indexer_is_full(&indexer))
			end_section();
		put_events(packer, &calls[i % THREADS], i % THREADS + 1, i / THREADS);
	}
	for (size_t t = 0; t < THREADS; t++)
		luge_calls_release(&calls[t]);
	free(packer);
	return 0;
}

static void flip(uint64_t offset)
{
	uint8_t byte = content.data[offset - LUGE_HEADER_BYTES] ^ 0x10;

	assert_int_equal(pwrite(fileno(file), &byte, 1, (off_t)offset), 1);
}

/* It damages the chunks at two offsets, unless they are 0. */
static void open_script(bool has_index, uint64_t damaged, uint64_t also_damaged)
{
	struct luge_problem problem;

	assert_int_equal(luge_temporary_open(&file), 0);
	luge_write_header(&(struct luge_header){.index_offset = has_index ? index_offset : 0},
			  content.size, file);
	fwrite(content.data, 1, content.size, file);
	assert_int_equal(fflush(file), 0);
	if (damaged)
		flip(damaged + sizeof(struct luge_chunk));
	if (also_damaged)
		flip(also_damaged + sizeof(struct luge_chunk));
	assert_int_equal(
		luge_tracefile_load(&trace, luge_descriptor_link(fileno(file)).text, &problem), 0);
	assert_int_equal(trace.has_index, has_index);
	assert_int_equal(trace.threads.count, THREADS);
	assert_int_equal(luge_runs_open(&runs, &trace), 0);
	luge_runs_start(&runs, trace.threads.items);
}

static void close_script(void)
{
	luge_runs_close(&runs);
	luge_tracefile_release(&trace);
	fclose(file);
}

struct reading {
	uint64_t slots;
	size_t gaps;
};

/* Checks each slot against the script. */
static struct reading read_rest(void)
{
	struct reading reading = {0};
	struct luge_run run;

	while (luge_runs_next(&runs, &run) > 0) {
		size_t count = run.count - run.checkpoint_count;

		for (size_t i = 0; i < count; i++) {
			struct luge_slot expected = slot_at(runs.sequence - count + i);

			assert_memory_equal(&run.slots[run.checkpoint_count + i], &expected,
					    sizeof(expected));
		}
		reading.slots += count;
		reading.gaps += run.follows_gap;
	}
	assert_int_equal(runs.error, 0);
	return reading;
}

static uint64_t round_down(uint64_t sequence, uint64_t chunks)
{
	return sequence - sequence % (chunks * CHUNK_SLOTS);
}

TEST(a_seek_goes_to_the_last_checkpoint_before_a_slot_or_a_time)
{
	for (int has_index = 0; has_index < 2; has_index++) {
		open_script(has_index, 0, 0);
		assert_int_equal(luge_thread_end_sequence(trace.threads.items), END_SEQUENCE);
		for (uint64_t sequence = 0; sequence < END_SEQUENCE; sequence++) {
			uint64_t expected = round_down(sequence, CHUNKS_PER_CHECKPOINT);
			struct luge_run run;

			luge_runs_start(&runs, trace.threads.items);
			luge_runs_seek_slot(&runs, sequence);
			assert_int_equal(runs.sequence, expected);
			luge_runs_start(&runs, trace.threads.items);
			luge_runs_seek(&runs, (sequence + CHUNK_SLOTS) * SLOT_TICKS + 1);
			assert_int_equal(runs.sequence, expected);
			assert_int_equal(luge_runs_next(&runs, &run), 1);
			assert_int_equal(run.checkpoint_count, expected ? CHECKPOINT_SLOTS : 0);
			assert_false(run.follows_gap);
		}
		close_script();
	}
}

TEST(a_dated_checkpoint_gives_ages_and_totals)
{
	for (int has_index = 0; has_index < 2; has_index++) {
		struct luge_thread_totals totals;

		open_script(has_index, 0, 0);
		for (uint64_t sequence = 0; sequence < END_SEQUENCE; sequence += 5) {
			uint64_t expected = round_down(sequence, CHUNKS_PER_DATE);

			luge_runs_start(&runs, trace.threads.items);
			assert_int_equal(luge_runs_seek_dated(&runs, sequence), expected > 0);
			assert_int_equal(runs.sequence, expected);
			assert_int_equal(runs.ages.count, expected > 0);
			/* Four slots have passed since the entry, and one of them in a pause. */
			assert_true(!expected ||
				    (runs.ages.items[0].is_entered &&
				     runs.ages.items[0].ticks == 3 * (uint64_t)SLOT_TICKS));
		}
		assert_true(luge_runs_totals(&runs, trace.threads.items, &totals));
		assert_int_equal(totals.calls, CHUNKS * CHUNK_ENTRIES);
		assert_int_equal(totals.paused_ticks, CHUNKS * SLOT_TICKS);
		close_script();
	}
}

/* Reads the thread in two parts, and checks that they have each slot and one gap between them. */
static void check_parts(uint64_t border)
{
	struct reading first, second;

	luge_runs_start(&runs, trace.threads.items);
	luge_runs_seek_slot(&runs, border);
	border = runs.sequence;
	second = read_rest();
	luge_runs_start(&runs, trace.threads.items);
	runs.end_sequence = border;
	first = read_rest();
	assert_int_equal(first.slots + second.slots, END_SEQUENCE - CHUNK_SLOTS);
	assert_int_equal(first.gaps + second.gaps, 1);
}

static void take_damage(void)
{
	for (size_t i = 0; i < runs.damage.count; i++)
		assert_int_equal(luge_tracefile_add_damage(&trace, &runs.damage.items[i]), 0);
}

TEST(damage_is_one_gap_and_one_warning_however_it_is_found)
{
	for (uint64_t lost = 6; lost <= 9; lost++) {
		char warnings[2][2][200];

		for (int has_index = 0; has_index < 2; has_index++) {
			open_script(has_index, offsets[lost], 0);
			assert_int_equal(trace.is_damaged, !has_index);
			for (uint64_t border = 4; border <= 12; border += 4)
				check_parts(border * CHUNK_SLOTS);
			take_damage();
			assert_int_equal(trace.lost_events, CHUNK_EVENTS);
			assert_int_equal(trace.event_count, (THREADS * CHUNKS - 1) * CHUNK_EVENTS);
			assert_int_equal(trace.warnings.count, 2);
			for (size_t i = 0; i < 2; i++)
				snprintf(warnings[has_index][i], sizeof(warnings[0][0]), "%s",
					 trace.warnings.items[i]);
			close_script();
		}
		assert_string_equal(warnings[0][0], warnings[1][0]);
		assert_string_equal(warnings[0][1], warnings[1][1]);
	}
}

TEST(a_check_finds_what_loading_skipped_and_keeps_the_place)
{
	open_script(true, offsets[100], 0);
	luge_runs_start(&runs, &trace.threads.items[1]);
	assert_int_equal(luge_runs_check(&runs), 0);
	assert_int_equal(runs.damage.count, 1);
	assert_int_equal(runs.damage.items[0].begin, offsets[100]);
	assert_ptr_equal(runs.damage.items[0].thread, trace.threads.items);
	assert_int_equal(read_rest().slots, END_SEQUENCE);
	close_script();
}

TEST(damage_at_the_end_gives_an_empty_run_after_a_gap)
{
	struct reading reading;

	open_script(true, 0, 0);
	flip(offsets[CHUNKS - 1]);
	reading = read_rest();
	assert_int_equal(reading.slots, END_SEQUENCE - CHUNK_SLOTS);
	assert_int_equal(reading.gaps, 1);
	close_script();
}

TEST(a_damaged_list_loses_only_the_chunks_that_are_damaged_too)
{
	for (uint64_t lost_chunks = 0; lost_chunks < 2; lost_chunks++) {
		open_script(true, first_list_offset, lost_chunks ? offsets[5] : 0);
		assert_int_equal(read_rest().slots, END_SEQUENCE - lost_chunks * CHUNK_SLOTS);
		assert_int_equal(luge_runs_check(&runs), 0);
		take_damage();
		assert_int_equal(trace.lost_events, lost_chunks * CHUNK_EVENTS);
		assert_int_equal(trace.warnings.count, 1 + 2 * lost_chunks);
		close_script();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_seek_goes_to_the_last_checkpoint_before_a_slot_or_a_time),
		cmocka_unit_test(a_dated_checkpoint_gives_ages_and_totals),
		cmocka_unit_test(damage_is_one_gap_and_one_warning_however_it_is_found),
		cmocka_unit_test(a_check_finds_what_loading_skipped_and_keeps_the_place),
		cmocka_unit_test(damage_at_the_end_gives_an_empty_run_after_a_gap),
		cmocka_unit_test(a_damaged_list_loses_only_the_chunks_that_are_damaged_too),
	};

	return cmocka_run_group_tests(tests, write_script, NULL);
}
