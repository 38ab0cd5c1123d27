#include "lib/trace/kin.h"

#include <stdlib.h>

#include "names/names.h"
#include "names/symbol.h"

struct member {
	uint64_t identity; /* a hash */
	uint64_t uniquifier;
	uint32_t unit;
	uint32_t original; /* an index */
	uint32_t rank;     /* of an original among its namesakes, from 1; 0 until it has one */
	enum luge_clone clone;
};

static struct member describe(const struct luge_tracefile_function *function, uint32_t index,
			      struct luge_bytes *buffer)
{
	struct luge_span identity = luge_name_of(function->symbol, LUGE_NAME_IDENTITY, buffer);
	struct luge_symbol_parts parts = luge_symbol_split(function->symbol);

	/* A symbol with a uniquifier may have been global until the link, which hides its file. */
	return (struct member){
		.identity = luge_hash_bytes(0, identity.text, identity.length),
		.uniquifier = parts.uniquifier,
		.unit = parts.uniquifier ? 0 : function->flags >> LUGE_FUNCTION_UNIT_SHIFT,
		.original = index,
		.clone = parts.clone,
	};
}

static uint64_t key_in(const struct member *member, uint32_t unit)
{
	const uint64_t key[] = {member->identity, member->uniquifier, unit};

	return luge_hash_bytes(0, key, sizeof(key));
}

/*
 * A clone belongs to the function of that name in its own source file, or else to the global one.
 * With neither, it is the original itself. Whole clones come first, so that a part is seldom that.
 */
static int find_originals(struct member *members, size_t count)
{
	struct luge_map originals = {.allocator = &luge_libc_allocator};
	int error = 0;

	for (enum luge_clone clone = LUGE_NO_CLONE; clone <= LUGE_CLONE_COLD; clone++) {
		for (struct member *member = members; member < members + count && !error;
		     member++) {
			uint32_t *original;

			if (member->clone != clone)
				continue;
			original = luge_map_find(&originals, key_in(member, member->unit));
			original =
				original ? original : luge_map_find(&originals, key_in(member, 0));
			if (clone && original) {
				member->original = *original;
				continue;
			}
			original = luge_map_insert(&originals, key_in(member, member->unit));
			if (original)
				*original = member->original;
			else
				error = -ENOMEM;
		}
	}
	luge_map_release(&originals);
	return error;
}

static int rank_namesakes(const struct luge_relative *functions, struct member *members,
			  size_t count)
{
	struct luge_map counts = {.allocator = &luge_libc_allocator};
	size_t i = 0;

	for (; i < count; i++) {
		struct luge_tracefile_function *function = functions[i].function;
		struct member *original = &members[members[i].original];

		if (!original->rank) {
			uint32_t *earlier = luge_map_insert(&counts, original->identity);

			if (!earlier)
				break;
			original->rank = *function->symbol ? ++*earlier : 1;
		}
		function->namesakes = original->rank - 1;
		function->original = functions[members[i].original].id;
	}
	luge_map_release(&counts);
	return i < count ? -ENOMEM : 0;
}

int luge_kin_find(const struct luge_relative *functions, size_t count)
{
	struct member *members = calloc(count + 1, sizeof(*members));
	struct luge_bytes buffer = {.allocator = &luge_libc_allocator};
	bool has_clones = false;
	int error;

	if (!members)
		return -ENOMEM;
	for (uint32_t i = 0; i < count; i++) {
		members[i] = describe(functions[i].function, i, &buffer);
		has_clones |= members[i].clone;
	}
	error = has_clones ? find_originals(members, count) : 0;
	if (!error)
		error = rank_namesakes(functions, members, count);
	luge_bytes_release(&buffer);
	free(members);
	return error;
}

int luge_tracefile_find_kin(struct luge_tracefile *trace)
{
	LUGE_ARRAY(struct luge_relative) functions = {0};
	int error = 0;

	for (size_t i = 0; i < trace->names.count && !error; i++) {
		const struct luge_tracefile_names *names = &trace->names.items[i];
		uint32_t first = names->record.first_function;

		for (uint32_t n = 0; n < names->record.function_count && !error; n++)
			error = LUGE_APPEND(&functions, (struct luge_relative){&names->functions[n],
									       first + n});
		if (i + 1 < trace->names.count &&
		    luge_tracefile_module(trace, first) ==
			    luge_tracefile_module(trace, names[1].record.first_function))
			continue;
		error = error ? error : luge_kin_find(functions.items, functions.count);
		functions.count = 0;
	}
	free(functions.items);
	return error;
}
