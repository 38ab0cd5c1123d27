/* The sorted index of .eh_frame that linkers put in the PT_GNU_EH_FRAME segment. */
#include "features/backtrace/port.h"

/* DWARF's pointer encodings: a format in the low half, and what it is relative to in the high. */
enum {
	FORMAT_MASK = 0x0f,
	UNSIGNED_32 = 0x03,
	SIGNED_32 = 0x0b,
	FROM_HEADER = 0x30,
};

/* As every linker writes it. Pairs of 32-bit offsets follow. */
struct index_header {
	uint8_t version;
	uint8_t frames_encoding;
	uint8_t count_encoding;
	uint8_t entry_encoding;
	uint32_t frames;
	uint32_t count;
};

const char luge_port_table_search[] = LUGE_UNWIND_SYMBOL(UNW_OBJ(dwarf_search_unwind_table));

static bool is_searchable(const struct index_header *header)
{
	unsigned frames_format = header->frames_encoding & FORMAT_MASK;

	return header->version == 1 &&
	       (frames_format == SIGNED_32 || frames_format == UNSIGNED_32) &&
	       header->count_encoding == UNSIGNED_32 &&
	       header->entry_encoding == (FROM_HEADER | SIGNED_32);
}

bool luge_port_find_table(const struct luge_loaded_object *object,
			  struct luge_memory_reader *memory, unw_dyn_info_t *table)
{
	uintptr_t address = object->unwind_table;
	struct index_header header;

	if (!address || !luge_memory_reader_read(memory, address, &header, sizeof(header)) ||
	    !is_searchable(&header))
		return false;
	table->format = UNW_INFO_FORMAT_REMOTE_TABLE;
	table->u.rti.segbase = address;
	table->u.rti.table_data = address + sizeof(header);
	table->u.rti.table_len = header.count * (2 * sizeof(int32_t) / sizeof(unw_word_t));
	return true;
}
