#include "features/backtrace/port.h"
#include "patch/decode.h"

const char luge_port_library[] = "libunwind-x86_64.so.8";
const unw_regnum_t luge_port_pc = UNW_X86_64_RIP;
const bool luge_port_marks_interrupted_frame = true;

bool luge_port_caller_register(const struct luge_registers *registers, unw_regnum_t number,
			       unw_word_t *value)
{
	/* From DWARF's numbers to those in an instruction. */
	static const uint8_t numbers[] = {0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15};
	const uint64_t *return_address = (const uint64_t *)luge_decode_sp(registers);

	if (number == UNW_X86_64_RIP)
		*value = *return_address;
	else if (number == UNW_X86_64_RSP)
		*value = (uintptr_t)(return_address + 1);
	else if ((size_t)number < LUGE_COUNT_OF(numbers))
		*value = registers->general[numbers[number]];
	else
		return false;
	return true;
}

uintptr_t luge_port_code_address(uintptr_t value)
{
	return value;
}

unw_word_t luge_port_mend_rules(const void *unwind_info, struct luge_memory_reader *memory,
				uintptr_t address, unw_word_t word)
{
	(void)unwind_info;
	(void)memory;
	(void)address;
	return word;
}
