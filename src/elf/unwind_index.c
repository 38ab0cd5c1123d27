#include "elf/unwind_index.h"

#include <string.h>

enum {
	/* DWARF's encodings of a pointer. */
	UNSIGNED_32 = 0x03,
	SIGNED_32 = 0x0b,
	FROM_ITSELF = 0x10,
	FROM_INDEX = 0x30,
};

/* The start of .eh_frame_hdr, with the encodings that linkers use. The rows follow. */
struct header {
	uint8_t version;
	uint8_t tables_encoding;
	uint8_t count_encoding;
	uint8_t row_encoding;
	int32_t tables;
	uint32_t count;
};

/* Both are distances from the header. */
struct row {
	int32_t function;
	int32_t description;
};

/* The start of a function's entry in .eh_frame, with the encoding that compilers use. */
struct description {
	uint32_t length;
	uint32_t common_part;
	int32_t function; /* its distance from this field */
	uint32_t function_bytes;
};

static uint64_t add(uint64_t address, int32_t distance)
{
	return address + (uint64_t)(int64_t)distance;
}

/* The encoding is the usual one if the description, read so, agrees with the row. */
static struct luge_range range_of(const struct luge_image *image, uint64_t index, struct row row)
{
	uint64_t address = add(index, row.description), function = add(index, row.function);
	struct description description;

	if (!luge_image_read(image, address, &description, sizeof(description)) ||
	    add(address + offsetof(struct description, function), description.function) != function)
		return (struct luge_range){0};
	return (struct luge_range){function, description.function_bytes};
}

struct luge_range luge_unwind_index_find(const struct luge_image *image, uint64_t address)
{
	const ElfW(Phdr) *segment = luge_image_segment(image, PT_GNU_EH_FRAME);
	struct luge_range range = {0};
	struct header header;
	const uint8_t *rows;
	struct row row;
	size_t low = 0;

	if (!segment || !luge_image_read(image, segment->p_vaddr, &header, sizeof(header)) ||
	    header.version != 1 || header.tables_encoding != (FROM_ITSELF | SIGNED_32) ||
	    header.count_encoding != UNSIGNED_32 || header.row_encoding != (FROM_INDEX | SIGNED_32))
		return range;
	rows = luge_image_bytes(image, segment->p_vaddr + sizeof(header),
				(uint64_t)header.count * sizeof(row), 0);
	/* Finds the first row that starts above the address. */
	for (size_t high = rows ? header.count : 0; low < high;) {
		size_t middle = low + (high - low) / 2;

		memcpy(&row, rows + middle * sizeof(row), sizeof(row));
		if (add(segment->p_vaddr, row.function) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low) {
		memcpy(&row, rows + (low - 1) * sizeof(row), sizeof(row));
		range = range_of(image, segment->p_vaddr, row);
	}
	return address - range.address < range.bytes ? range : (struct luge_range){0};
}
