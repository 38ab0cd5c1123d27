#include "clock/clock.h"
#include "patch/decode.h"
#include "patch/observer.h"
#include "patch/tails.h"
#include "queue/cursor.h"
#include "queue/queue.h"
#include "record/feature.h"
#include "record/gaps.h"
#include "record/process.h"
#include "record/stamps.h"
#include "trace/trace.h"
#include "trampolines/events.h"
#include "trampolines/trampolines.h"

bool luge_events_take_slow_path(unsigned kind, luge_callback *callback, void *context)
{
	uint16_t events_until_retry = luge_cursor.events_until_retry;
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
 *
 * If it `stops_at_gap` and the slot would end one, it records nothing, and returns the gap.
 */
static LUGE_ALWAYS_INLINE uint64_t record_unless_gap(struct luge_slot slot, uint64_t sp,
						     luge_stamper *stamp, bool stops_at_gap)
{
	unsigned kind = luge_slot_kind(&slot);

	do {
		uint64_t position = luge_cursor.position, gap_ticks;
		char *slots = luge_cursor.slots;
		uint64_t offset =
			position & luge_cursor.ring_mask &
			atomic_load_explicit(&luge_hot_state.ring_mask, memory_order_relaxed);

		if (!offset || slots != luge_cursor.slots)
			continue;
		if (kind < LUGE_SLOT_FIRST_UNTIMED)
			slot = luge_slot_make((uint32_t)slot.tag, luge_slot_sp(&slot),
					      stamp(kind, sp));
		gap_ticks = stops_at_gap ? luge_gap_before(position, luge_slot_ticks(&slot)) : 0;
		if (gap_ticks)
			return gap_ticks;
		if (luge_slot_commit((void *)(slots + offset), position, slot)) {
			luge_cursor.position = position + LUGE_SLOT_BYTES;
			return 0;
		}
	} while (luge_events_take_slow_path(kind, luge_events_attach_callback, NULL));
	return 0;
}

/*
 * Records the wait in a gap, and then the slot. Reading the processor's clock often makes the
 * kernel preempt the thread, so the time that this takes is explained as a gap too.
 *
 * What held up the thread may have held up the sampler. The wait then goes on past the latest
 * sample, and only an exact time has room for it.
 */
__attribute__((noinline)) static void record_after_gap(struct luge_slot slot, uint64_t sp,
						       luge_stamper *stamp, uint64_t gap_ticks)
{
	uint64_t begin_ticks = luge_clock_ticks();

	gap_ticks += luge_stamps_overdue_lag(begin_ticks);
	for (int round = 0; round < 2 && gap_ticks; round++) {
		struct luge_wait wait;
		bool has_wait = luge_gap_explain(gap_ticks, (uint32_t)slot.tag, &wait);
		uint64_t end_ticks = luge_clock_ticks();

		gap_ticks = luge_gap_since(begin_ticks, end_ticks);
		if (has_wait)
			record_unless_gap(luge_slot_make_wait(wait, 0), sp,
					  luge_stamps_overdue_lag(end_ticks) ? luge_stamp_exactly
									     : stamp,
					  false);
		begin_ticks = end_ticks;
	}
	record_unless_gap(slot, sp, stamp, false);
}

static LUGE_ALWAYS_INLINE void record(struct luge_slot slot, uint64_t sp, luge_stamper *stamp)
{
	uint64_t gap_ticks = record_unless_gap(
		slot, sp, stamp,
		luge_longest_plain_step != UINT64_MAX && !luge_agent_is_entered() &&
			luge_slot_kind(&slot) < LUGE_SLOT_FIRST_UNTIMED);

	if (LUGE_UNLIKELY(gap_ticks))
		record_after_gap(slot, sp, stamp, gap_ticks);
}

void luge_events_record(struct luge_slot slot)
{
	record(slot, (uintptr_t)&slot, luge_stamp_exactly);
}

void luge_events_record_mark(const char *text, size_t bytes)
{
	uint64_t sp = (uintptr_t)__builtin_frame_address(0);
	struct luge_slot head =
		luge_slot_make(luge_slot_word(LUGE_SLOT_MARK, (uint32_t)bytes), sp, 0);

	record(head, sp, luge_stamp_event);
	for (size_t done = 0; done < bytes; done += sizeof(uint64_t))
		record_unless_gap(luge_slot_make_text(luge_annotation_key(&head),
						      luge_text_piece(text, bytes, done)),
				  sp, luge_stamp_event, false);
}

/*
 * A watched event can end a call that is timed exactly. A thread's first event can also become
 * watched while it is being recorded.
 */
static LUGE_ALWAYS_INLINE void record_call(uint32_t word, uint64_t sp, bool is_exact)
{
	bool is_watched = sp >= luge_cursor.watched_sp;

	record(luge_slot_make(word, sp, 0), sp,
	       is_exact || is_watched ? luge_stamp_exactly : luge_stamp_event);
	if (LUGE_UNLIKELY(is_watched || sp >= luge_cursor.watched_sp)) {
		LUGE_EACH_FEATURE (feature, on_watched_event)
			feature->on_watched_event(word, sp);
	}
}

void luge_events_record_call(uint32_t word, uint64_t sp)
{
	/* An exact stamp can widen the sampled range, and the event may be stamped more than once.
	 */
	bool is_exact = (uintptr_t)sp - luge_cursor.sampled_low >= luge_cursor.sampled_bytes;

	record_call(word, sp, is_exact);
	if (luge_stamps_want_samples())
		luge_events_take_slow_path(LUGE_SLOT_MOMENT, luge_events_wake_callback, NULL);
}

static uint32_t tail_word(const struct luge_registers *registers)
{
	enum luge_tail_target target = luge_tail_target(registers);

	if (target == LUGE_TAIL_WRAPPER)
		luge_cursor_note_jump((uintptr_t)luge_decode_sp(registers));
	return luge_slot_word(target == LUGE_TAIL_UNTRACED ? LUGE_SLOT_TAIL_OUT
							   : LUGE_SLOT_TAIL_INTO,
			      luge_word_function(luge_decode_word(registers)));
}

static void record_plain_call(const struct luge_registers *registers)
{
	luge_events_record_call(luge_decode_word(registers), luge_decode_sp(registers));
}

static void record_plain_tail(const struct luge_registers *registers)
{
	luge_events_record_call(tail_word(registers), luge_decode_sp(registers));
}

static void count_call(const struct luge_registers *registers)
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

static void record_user_event(const struct luge_registers *registers)
{
	struct luge_user_event event = luge_decode_user_event(registers);

	luge_events_take_slow_path(LUGE_SLOT_CUSTOM_EVENT, luge_events_user_event_callback, &event);
}

static void record_hooked(const struct luge_registers *registers, uint32_t word, unsigned kind)
{
	uint64_t sp = luge_decode_sp(registers);

	LUGE_EACH_FEATURE (feature, before_event)
		feature->before_event(registers, kind);
	record_call(word, sp, true);
	if ((uint8_t)word == LUGE_SLOT_TAIL_INTO)
		luge_stamps_follow_jump(sp);
	LUGE_EACH_FEATURE (feature, after_event)
		feature->after_event(registers, kind);
}

static void record_hooked_call(const struct luge_registers *registers)
{
	uint32_t word = luge_decode_word(registers);

	record_hooked(registers, word, (uint8_t)word);
}

static void record_hooked_tail(const struct luge_registers *registers)
{
	record_hooked(registers, tail_word(registers), LUGE_SLOT_TAIL_OUT);
}

static LUGE_ALWAYS_INLINE void
dispatch(const struct luge_registers *registers, luge_sled_action *action,
	 const uint8_t *(*decode_sled)(const struct luge_registers *registers))
{
	const struct luge_observer *observer = luge_observer_get();

	if (LUGE_UNLIKELY(observer))
		observer->observe(decode_sled(registers), registers, action);
	else
		action(registers);
}

void luge_on_call(const struct luge_registers *registers)
{
	dispatch(registers, record_plain_call, luge_decode_sled);
}

void luge_on_tail(const struct luge_registers *registers)
{
	dispatch(registers, record_plain_tail, luge_decode_sled);
}

void luge_on_count(const struct luge_registers *registers)
{
	dispatch(registers, count_call, luge_decode_sled);
}

void luge_on_user_event(const struct luge_registers *registers)
{
	dispatch(registers, record_user_event, luge_decode_event_sled);
}

void luge_on_hooked_call(const struct luge_registers *registers)
{
	dispatch(registers, record_hooked_call, luge_decode_sled);
}

void luge_on_hooked_tail(const struct luge_registers *registers)
{
	dispatch(registers, record_hooked_tail, luge_decode_sled);
}
