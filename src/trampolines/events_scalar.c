#include "clock/clock.h"
#include "patch/decode.h"
#include "patch/tails.h"
#include "queue/cursor.h"
#include "queue/queue.h"
#include "record/feature.h"
#include "record/process.h"
#include "trace/trace.h"
#include "trampolines/events.h"
#include "trampolines/trampolines.h"

bool luge_events_take_slow_path(unsigned kind, luge_callback *callback, void *context)
{
	uint32_t events_until_retry = luge_cursor.events_until_retry;
	enum luge_phase phase = luge_current_phase();

	if (luge_agent_is_entered())
		return false;
	if (phase == LUGE_PHASE_OPEN && events_until_retry)
		luge_cursor.events_until_retry = events_until_retry - 1;
	else if (phase != LUGE_PHASE_STOPPED)
		return luge_slow_path_enter(callback, context);
	if (luge_slot_is_event(kind))
		luge_trace_count_lost();
	return false;
}

/*
 * Nothing is reserved: if a signal handler has recorded since the position was loaded, the commit
 * fails. A timed slot gets its ticks here, anew at each try, so times never go backwards.
 */
void luge_events_record(struct luge_slot slot)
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
	} while (luge_events_take_slow_path(kind, luge_events_attach_callback, NULL));
}

void luge_on_call(const struct luge_registers *registers)
{
	luge_events_record(
		luge_slot_make(luge_decode_word(registers), luge_decode_sp(registers), 0));
}

void luge_on_tail(const struct luge_registers *registers)
{
	uint32_t function = luge_word_function(luge_decode_word(registers));
	uint32_t word = luge_slot_word(luge_tail_kind(registers), function);

	luge_events_record(luge_slot_make(word, luge_decode_sp(registers), 0));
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
	} while (
		luge_events_take_slow_path(LUGE_SLOT_ENTRY, luge_events_count_callback, &function));
}

void luge_on_user_event(const struct luge_registers *registers)
{
	struct luge_user_event event = luge_decode_user_event(registers);

	luge_events_take_slow_path(LUGE_SLOT_CUSTOM_EVENT, luge_events_user_event_callback, &event);
}

static void call_features_around(void (*record)(const struct luge_registers *),
				 const struct luge_registers *registers, unsigned kind)
{
	LUGE_EACH_FEATURE (feature, before_event)
		feature->before_event(registers, kind);
	record(registers);
	LUGE_EACH_FEATURE (feature, after_event)
		feature->after_event(registers, kind);
}

void luge_on_hooked_call(const struct luge_registers *registers)
{
	call_features_around(luge_on_call, registers, (uint8_t)luge_decode_word(registers));
}

void luge_on_hooked_tail(const struct luge_registers *registers)
{
	call_features_around(luge_on_tail, registers, LUGE_SLOT_TAIL_OUT);
}
