#include "options/resolved.h"

#include <errno.h>

#include "base/map.h"
#include "options/whole_file.h"

static struct luge_bytes content;
static struct luge_map offsets; /* of the names, by a hash of the pattern */

int luge_resolved_load(const char *path, struct luge_allocator *allocator)
{
	int error;

	content.allocator = offsets.allocator = allocator;
	error = luge_whole_file_read(path, &content);
	for (struct luge_input rest = {content.data, content.size, error};
	     rest.size && !rest.failed;) {
		struct luge_span pattern = luge_span_of(luge_input_text(&rest));
		uint32_t *offset =
			luge_map_insert(&offsets, luge_hash_bytes(0, pattern.text, pattern.length));

		if (!offset)
			return -ENOMEM;
		*offset = (uint32_t)(content.size - rest.size);
		while (*luge_input_text(&rest))
			;
	}
	return error;
}

bool luge_resolved_find(struct luge_span pattern, struct luge_input *stand_ins)
{
	const uint32_t *offset =
		luge_map_find(&offsets, luge_hash_bytes(0, pattern.text, pattern.length));

	if (offset)
		*stand_ins = (struct luge_input){.data = content.data + *offset,
						 .size = content.size - *offset};
	return offset;
}
