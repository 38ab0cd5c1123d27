#include "features/capture/capture.h"
#include "patch/decode.h"
#include "trampolines/events.h"

struct luge_id_table luge_captures;

void luge_capture_record(const struct luge_registers *registers, unsigned kind)
{
	uint32_t function = luge_word_function(luge_decode_word(registers));
	unsigned wanted = luge_id_table_get(&luge_captures, function);
	unsigned count = LUGE_MIN(wanted & LUGE_CAPTURE_ARGUMENT_COUNT, luge_argument_registers);
	uint64_t sp = luge_decode_sp(registers);

	if (kind == LUGE_SLOT_EXIT && wanted & LUGE_CAPTURE_RESULT)
		luge_events_record(luge_slot_make_capture(LUGE_SLOT_RESULT, 0, function, sp,
							  luge_decode_result(registers)));
	for (unsigned i = 0; kind == LUGE_SLOT_ENTRY && i < count; i++)
		luge_events_record(luge_slot_make_capture(LUGE_SLOT_ARGUMENT, i, function, sp,
							  luge_decode_argument(registers, i)));
}
