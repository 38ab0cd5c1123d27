/* The sorted index of exception tables that linkers put in the PT_ARM_EXIDX segment. */
#include "features/backtrace/port.h"

#define ENTRY_BYTES 8

const char luge_port_table_search[] = LUGE_UNWIND_SYMBOL(UNW_OBJ(search_unwind_table));

bool luge_port_find_table(const struct dl_find_object *object, struct luge_memory_reader *memory,
			  unw_dyn_info_t *table)
{
	(void)memory;
	table->format = UNW_INFO_FORMAT_ARM_EXIDX;
	table->u.rti.table_data = (uintptr_t)object->dlfo_eh_frame;
	table->u.rti.table_len = (unw_word_t)object->dlfo_eh_count * ENTRY_BYTES;
	return object->dlfo_eh_frame && object->dlfo_eh_count > 0;
}
