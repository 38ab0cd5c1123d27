#include "trampolines/events.h"

#include "clock/clock.h"
#include "features/backtrace/backtrace.h"
#include "features/capture/capture.h"
#include "features/triggers/timer.h"
#include "os/peek.h"
#include "patch/decode.h"
#include "patch/tails.h"
#include "queue/cursor.h"
#include "queue/queue.h"
#include "record/config.h"
#include "record/process.h"
#include "record/recorder.h"
#include "trace/trace.h"
#include "trampolines/trampolines.h"

static void attach(struct luge_scratch *scratch, void *context)
{
	(void)context;
	if (luge_current_phase() == LUGE_PHASE_OPEN)
		luge_recorder_attach(scratch);
}

static void add_counter(struct luge_scratch *scratch, void *function)
{
	if (luge_current_phase() == LUGE_PHASE_OPEN)
		luge_recorder_add_counter(scratch, *(const uint32_t *)function);
}

/* The slow path. Returns false if the slot is to be dropped. */
static bool make_room(unsigned kind, luge_callback *callback, void *context)
{
	uint32_t events_until_retry = luge_cursor.events_until_retry;
	enum luge_phase state = luge_current_phase();

	if (luge_agent_is_entered())
		return false;
	if (state == LUGE_PHASE_OPEN && events_until_retry)
		luge_cursor.events_until_retry = events_until_retry - 1;
	else if (state != LUGE_PHASE_STOPPED)
		return luge_slow_path_enter(callback, context);
	if (luge_slot_is_event(kind))
		luge_trace_count_lost();
	return false;
}

/*
 * Nothing is reserved: if a signal handler has recorded since the position was loaded, the commit
 * fails. A timed slot gets its ticks here, anew at each try, so times never go backwards.
 */
static void record(struct luge_slot slot)
{
	unsigned kind = luge_slot_kind(&slot);

	do {
		uint64_t position = luge_cursor.position;
		char *slots = luge_cursor.slots;
		uint64_t offset =
			position & luge_cursor.ring_mask &
			atomic_load_explicit(&luge_hot_state.ring_mask, memory_order_relaxed);

		if (!offset || slots != luge_cursor.slots)
			continue;
		if (kind < LUGE_SLOT_FIRST_UNTIMED)
			slot = luge_slot_make((uint32_t)slot.tag, luge_slot_sp(&slot),
					      luge_clock_ticks());
		if (luge_slot_commit((void *)(slots + offset), position, slot)) {
			luge_cursor.position = position + LUGE_SLOT_BYTES;
			return;
		}
	} while (make_room(kind, attach, NULL));
}

void luge_on_call(const struct luge_registers *registers)
{
	record(luge_slot_make(luge_decode_word(registers), luge_decode_sp(registers), 0));
}

void luge_on_tail(const struct luge_registers *registers)
{
	uint32_t function = luge_word_function(luge_decode_word(registers));
	uint32_t word = luge_slot_word(luge_tail_kind(registers), function);

	record(luge_slot_make(word, luge_decode_sp(registers), 0));
}

void luge_on_count(const struct luge_registers *registers)
{
	uint32_t function = luge_word_function(luge_decode_word(registers));

	do {
		uint64_t key =
			atomic_load_explicit(&luge_hot_state.count_key, memory_order_relaxed);

		if (key && key + function < luge_cursor.position) {
			atomic_fetch_add_explicit((_Atomic uint64_t *)(void *)luge_cursor.slots +
							  function,
						  1, memory_order_relaxed);
			return;
		}
	} while (make_room(LUGE_SLOT_ENTRY, add_counter, &function));
}

static void record_callers(struct luge_scratch *scratch, void *registers)
{
	attach(scratch, NULL);
	luge_backtrace_record(scratch, registers);
}

static void record_details(const struct luge_registers *registers, uint32_t word)
{
	uint32_t function = luge_word_function(word);
	unsigned details = luge_details_of(function);
	uint64_t sp = luge_decode_sp(registers);

	if ((uint8_t)word != LUGE_SLOT_ENTRY) {
		if (details & LUGE_DETAIL_RESULT)
			record(luge_slot_make_capture(LUGE_SLOT_RESULT, 0, function, sp,
						      luge_decode_result(registers)));
		return;
	}
	if (details & LUGE_DETAIL_BACKTRACE)
		make_room(LUGE_SLOT_CALLER, record_callers, (void *)registers);
	for (unsigned i = 0;
	     i < LUGE_MIN(details & LUGE_DETAIL_ARGUMENT_COUNT, luge_argument_registers); i++)
		record(luge_slot_make_capture(LUGE_SLOT_ARGUMENT, i, function, sp,
					      luge_decode_argument(registers, i)));
}

static bool has_triggers(void)
{
	return luge_config.triggers.count && !luge_agent_is_entered();
}

void luge_on_hooked_call(const struct luge_registers *registers)
{
	uint32_t word = luge_decode_word(registers);

	record_details(registers, word);
	luge_on_call(registers);
	if (!has_triggers())
		return;
	if ((uint8_t)word == LUGE_SLOT_ENTRY)
		luge_watch_entry(luge_word_function(word), luge_decode_sp(registers));
	else
		luge_watch_exit(luge_decode_sp(registers));
}

void luge_on_hooked_tail(const struct luge_registers *registers)
{
	luge_on_tail(registers);
	if (!has_triggers())
		return;
	if (luge_tail_is_direct(registers))
		luge_watch_jump(luge_decode_sp(registers));
	else
		luge_watch_exit(luge_decode_sp(registers));
}

static void record_event(struct luge_scratch *scratch, void *context)
{
	const struct luge_user_event *event = context;
	unsigned kind = event->is_typed ? LUGE_SLOT_TYPED_EVENT : LUGE_SLOT_CUSTOM_EVENT;
	struct {
		uint64_t type;
		uint8_t payload[LUGE_EVENT_MAX_BYTES];
	} text;
	size_t bytes = luge_peek(text.payload, event->address,
				 LUGE_MIN(event->bytes, sizeof(text.payload)));
	const void *start = text.payload;

	if (event->type > UINT16_MAX) {
		kind = LUGE_SLOT_WIDE_EVENT;
		text.type = event->type;
		start = &text;
		bytes += sizeof(text.type);
	}
	attach(scratch, NULL);
	luge_recorder_annotate(scratch,
			       luge_slot_make_annotation(kind, (uint32_t)bytes,
							 (uint16_t)event->type, event->bytes, 0),
			       start);
}

void luge_on_user_event(const struct luge_registers *registers)
{
	struct luge_user_event event = luge_decode_user_event(registers);

	make_room(LUGE_SLOT_CUSTOM_EVENT, record_event, &event);
}

void luge_events_declare_stack(enum luge_stack_kind kind, const void *low, size_t bytes)
{
	if (!luge_config.has_rings)
		return;
	/* Record the time, so a reader can order this against other threads' use of the memory. */
	if (kind == LUGE_STACK_COROUTINE)
		record(luge_slot_make(luge_slot_word(LUGE_SLOT_MOMENT, 0), 0, 0));
	record(luge_slot_make_stack(kind, (uintptr_t)low, bytes));
}
