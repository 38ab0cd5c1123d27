/* What a function is called when it has no symbol, in filters and in reports alike. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <stdio.h>

#include "base/text.h"

struct luge_stand_in {
	char text[NAME_MAX + sizeof("+0x1234567812345678")];
};

/* "module+0xOFFSET". The offset is the link-time address, which addr2line and objdump take. */
static inline const char *luge_stand_in_name(struct luge_stand_in *name, const char *module_path,
					     uint64_t address)
{
	snprintf(name->text, sizeof(name->text), "%.*s+0x%llx", NAME_MAX,
		 luge_base_name(module_path), (unsigned long long)address);
	return name->text;
}
