#include "features/backtrace/port.h"

const char luge_port_library[] = "libunwind-arm.so.8";
const unw_regnum_t luge_port_pc = UNW_ARM_R15;
const bool luge_port_marks_interrupted_frame = false;

bool luge_port_caller_register(const struct luge_registers *registers, unw_regnum_t number,
			       unw_word_t *value)
{
	if (number == UNW_ARM_R15)
		number = UNW_ARM_R14;
	if ((size_t)number >= LUGE_COUNT_OF(registers->general))
		return false;
	*value = registers->general[number];
	return true;
}

/* The lowest bit says that the code is Thumb. */
uintptr_t luge_port_code_address(uintptr_t value)
{
	return value & ~(uintptr_t)1;
}

unw_word_t luge_port_mend_rules(const void *unwind_info, struct luge_memory_reader *memory,
				uintptr_t address, unw_word_t word)
{
	(void)unwind_info;
	(void)memory;
	(void)address;
	return word;
}
