#include "lib/util/mappings.h"

#include <stdlib.h>
#include <string.h>

bool luge_maps_line_parse(char *line, struct luge_maps_line *mapping)
{
	enum {
		RANGE,
		PERMISSIONS,
		OFFSET,
		DEVICE,
		INODE,
		FIELD_COUNT
	};
	const char *fields[FIELD_COUNT];

	line[strcspn(line, "\n")] = '\0';
	for (size_t i = 0; i < FIELD_COUNT; i++)
		fields[i] = strsep(&line, " ");
	if (!line)
		return false;
	*mapping = (struct luge_maps_line){.range = fields[RANGE],
					   .permissions = fields[PERMISSIONS],
					   .offset = strtoull(fields[OFFSET], NULL, 16),
					   .inode = strtoull(fields[INODE], NULL, 10),
					   .path = line + strspn(line, " ")};
	return true;
}

bool luge_header_mapping_parse(char *line, struct luge_maps_line *mapping)
{
	return luge_maps_line_parse(line, mapping) && !strcmp(mapping->permissions, "rw-s") &&
	       !mapping->offset;
}
