/* The names of a module's functions, as the trace holds them. Callers are as in loading.h. */
#pragma once

#include "format/pack.h"
#include "patch/functions.h"

/* Adds the names and flags of a table whose ids begin at `first_function` to the metadata. */
void luge_names_record(const struct luge_functions *table, uint32_t first_function,
		       struct luge_packer *packer);
