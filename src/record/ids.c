#include "record/ids.h"

#include <errno.h>
#include <string.h>

#include "base/map.h"
#include "format/chunk.h"
#include "format/libcalls.h"
#include "record/build_hash.h"
#include "record/config.h"
#include "trace/trace.h"

static _Atomic uint32_t ids_end = 1;
static atomic_bool has_own_ids;
/* From a digest of a module to its first id, so that endless reloading cannot use the ids up. */
static struct luge_map earlier_loads;

/* Covers all that the trace says about the functions. */
static uint64_t digest(const char *path, const struct luge_image *image,
		       const struct luge_functions *table)
{
	uint64_t hash =
		luge_config.is_shared ? luge_build_hash_of(image) : luge_image_fingerprint(image);

	hash = luge_hash_bytes(hash, path, strlen(path));
	for (size_t i = 0; i < table->count; i++) {
		const struct luge_function *function = &table->functions[i];

		hash = luge_hash(hash + function->address, 64) + function->flags;
		if (function->symbol)
			hash = luge_digest(hash, function->symbol, strlen(function->symbol));
	}
	return hash;
}

static int take_range(struct luge_claim_record *range)
{
	int error = luge_trace_claim(range);

	if (error != -ECANCELED)
		return error;
	has_own_ids = true;
	range->first_function = ids_end;
	return range->function_count > LUGE_FIRST_LIBCALL - ids_end ? -ENOSPC : 0;
}

int luge_ids_assign(const char *path, const struct luge_image *image,
		    const struct luge_functions *table, uint32_t *first_function)
{
	struct luge_claim_record range = {.module_key = digest(path, image, table),
					  .function_count = (uint32_t)table->count};
	uint32_t *first;

	earlier_loads.allocator = table->allocator;
	first = luge_map_insert(&earlier_loads, range.module_key);
	if (first && *first) {
		*first_function = *first;
		return 0;
	}
	if (!first || take_range(&range) < 0)
		return -ENOSPC;
	*first_function = *first = range.first_function;
	ids_end = LUGE_MAX(ids_end, range.first_function + range.function_count);
	return 1;
}

uint32_t luge_ids_end(void)
{
	return ids_end;
}

bool luge_ids_are_claimed(void)
{
	return !has_own_ids;
}
