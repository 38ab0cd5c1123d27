#include "backtrace/port.h"

const char luge_port_library[] = "libunwind-aarch64.so.8";
const bool luge_port_marks_interrupted_frame = false;

bool luge_port_caller_register(const struct luge_registers *registers, unw_regnum_t number,
			       unw_word_t *value)
{
	/* A function signs its return address only after its entry sled. */
	if (number == UNW_AARCH64_PC)
		number = UNW_AARCH64_X30;
	if ((size_t)number >= LUGE_COUNT_OF(registers->general))
		return false;
	*value = registers->general[number];
	return true;
}
