#include "features/backtrace/backtrace.h"
#include "patch/decode.h"
#include "trampolines/events.h"

struct luge_id_table luge_backtrace_ids;

void luge_backtrace_record(const struct luge_registers *registers, unsigned kind)
{
	uint32_t function = luge_word_function(luge_decode_word(registers));

	if (kind == LUGE_SLOT_ENTRY && luge_id_table_get(&luge_backtrace_ids, function))
		luge_events_take_slow_path(LUGE_SLOT_CALLER, luge_backtrace_callback,
					   (void *)registers);
}
