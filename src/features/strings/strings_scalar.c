#include "features/strings/strings.h"
#include "format/strings.h"
#include "os/peek.h"
#include "patch/decode.h"
#include "record/section.h"
#include "trampolines/events.h"

struct luge_id_table luge_string_arguments;

static enum luge_string_end end_of(uintptr_t address, size_t bytes, bool is_whole)
{
	if (is_whole)
		return LUGE_STRING_WHOLE;
	if (bytes > LUGE_STRING_MAX_BYTES)
		return LUGE_STRING_CUT;
	return address ? LUGE_STRING_UNREADABLE : LUGE_STRING_NULL;
}

/* Not inlined, so that only a call with a text needs the room on the program's stack. */
__attribute__((noinline)) static void record_string(const struct luge_registers *registers,
						    uint32_t function, unsigned argument)
{
	uintptr_t address = (uintptr_t)luge_decode_argument(registers, argument);
	uint64_t sp = luge_decode_sp(registers);
	/* The byte after the limit tells a text that just fits from one that is cut. */
	char text[LUGE_STRING_MAX_BYTES + 1];
	bool is_whole = false;
	size_t bytes = address ? luge_peek_text(text, address, sizeof(text),
						LUGE_OWN(luge_thread_stack), &is_whole)
			       : 0;
	struct luge_string_head head = {.bytes = (uint16_t)LUGE_MIN(bytes, LUGE_STRING_MAX_BYTES),
					.argument = (uint8_t)argument,
					.end = (uint8_t)end_of(address, bytes, is_whole)};
	uint32_t index = 0;

	luge_events_record(luge_slot_make_capture(LUGE_SLOT_STRING, index++, function, sp,
						  luge_string_head_pack(head)));
	for (size_t done = 0; done < head.bytes; done += sizeof(uint64_t))
		luge_events_record(luge_slot_make_capture(LUGE_SLOT_STRING, index++, function, sp,
							  luge_text_piece(text, head.bytes, done)));
}

void luge_strings_record(const struct luge_registers *registers, unsigned kind)
{
	uint32_t function = luge_word_function(luge_decode_word(registers));
	unsigned wanted = luge_id_table_get(&luge_string_arguments, function);

	if (kind != LUGE_SLOT_ENTRY || !wanted || luge_agent_is_entered())
		return;
	for (unsigned i = 0; i < luge_argument_registers; i++) {
		if (wanted & 1U << i)
			record_string(registers, function, i);
	}
}
