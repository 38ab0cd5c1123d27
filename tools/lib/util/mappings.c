#include "lib/util/mappings.h"

#include <stdlib.h>
#include <string.h>

bool luge_header_mapping_parse(char *line, struct luge_header_mapping *mapping)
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
	if (!line || strcmp(fields[PERMISSIONS], "rw-s") != 0 || strtoull(fields[OFFSET], NULL, 16))
		return false;
	*mapping = (struct luge_header_mapping){.range = fields[RANGE],
						.inode = strtoull(fields[INODE], NULL, 10),
						.path = line + strspn(line, " ")};
	return true;
}
