#include "modules/id_table.h"

#include "os/address_space.h"
#include "trace/trace.h"

void luge_id_table_set(struct luge_id_table *table, uint32_t function, uint8_t value)
{
	uint8_t *_Atomic *block = &table->blocks[function / LUGE_IDS_PER_BLOCK];

	if (!*block)
		*block = luge_address_space_map(LUGE_IDS_PER_BLOCK, LUGE_PRIORITY_ESSENTIAL);
	if (*block)
		(*block)[function % LUGE_IDS_PER_BLOCK] = value;
	else
		luge_trace_stop(LUGE_STOP_MEMORY, 0);
}
