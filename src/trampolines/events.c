#include "trampolines/events.h"

#include "os/peek.h"
#include "patch/decode.h"
#include "queue/sample.h"
#include "record/config.h"
#include "record/helper.h"
#include "record/recorder.h"
#include "record/stamps.h"

void luge_events_attach_callback(void *context)
{
	(void)context;
	luge_recorder_attach();
}

void luge_events_wake_callback(void *context)
{
	uint64_t word = luge_sample_load();

	(void)context;
	if (luge_sample_state_of(word) == LUGE_SAMPLE_ASLEEP &&
	    luge_sample_set_state(word, LUGE_SAMPLE_OFF))
		luge_helper_notify();
}

void luge_events_count_callback(void *function)
{
	luge_recorder_make_room_for(*(const uint32_t *)function);
}

void luge_events_user_event_callback(void *context)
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
	luge_recorder_attach();
	luge_recorder_annotate(luge_slot_make_annotation(kind, (uint32_t)bytes,
							 (uint16_t)event->type, event->bytes, 0),
			       start);
}

void luge_events_declare_stack(enum luge_stack_kind kind, const void *low, size_t bytes)
{
	if (!luge_config.ring_bytes)
		return;
	/* Record the time, so a reader can order this against other threads' use of the memory. */
	if (kind == LUGE_STACK_COROUTINE) {
		luge_events_record(luge_slot_make(luge_slot_word(LUGE_SLOT_MOMENT, 0), 0, 0));
		luge_stamps_note_coroutine((uintptr_t)low, bytes);
	}
	luge_events_record(luge_slot_make_stack(kind, (uintptr_t)low, bytes));
}
