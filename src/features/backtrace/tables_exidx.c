/* The sorted index of exception tables that linkers put in the PT_ARM_EXIDX segment. */
#include "features/backtrace/port.h"

const char luge_port_table_search[] = LUGE_UNWIND_SYMBOL(UNW_OBJ(search_unwind_table));

bool luge_port_find_table(const struct luge_loaded_object *object,
			  struct luge_memory_reader *memory, unw_dyn_info_t *table)
{
	(void)memory;
	table->format = UNW_INFO_FORMAT_ARM_EXIDX;
	table->u.rti.table_data = object->unwind_table;
	table->u.rti.table_len = object->unwind_entries * LUGE_UNWIND_ENTRY_BYTES;
	return object->unwind_table && object->unwind_entries;
}
