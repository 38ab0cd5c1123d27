#include "lib/write/profile.h"

#include <string.h>

#include "calls/journal.h"
#include "format/chunk.h"
#include "format/seal.h"
#include "lib/util/human.h"
#include "lib/write/chunks.h"

/* Returns its state and content, which are zeroed and last until the next addition. */
static void *put_mapped_chunk(struct luge_bytes *out, uint64_t offset, enum luge_chunk_type type,
			      size_t content_bytes)
{
	size_t head_bytes = sizeof(struct luge_chunk) + sizeof(struct luge_mapped_record);
	struct luge_mapped_record record = {offset + out->size + head_bytes, content_bytes};
	struct luge_chunk *chunk =
		luge_put_zeros(out, head_bytes + LUGE_STATE_BYTES + content_bytes);
	void *state = mempcpy(chunk + 1, &record, sizeof(record));

	luge_chunk_seal(chunk, type, sizeof(record), LUGE_STATE_BYTES + content_bytes);
	return state;
}

static void put_counters(struct luge_bytes *out, uint64_t offset,
			 const struct luge_profile *profile)
{
	uint64_t *seal, *counts;
	size_t count = 1;

	for (size_t i = LUGE_PATH_FIRST; i < profile->path_count; i++)
		count = LUGE_MAX(count, (size_t)profile->paths[i].function + 1);
	seal = put_mapped_chunk(out, offset, LUGE_CHUNK_COUNTERS, count * sizeof(*counts));
	counts = seal + LUGE_STATE_BYTES / sizeof(*counts);
	for (size_t i = LUGE_PATH_FIRST; i < profile->path_count; i++)
		counts[profile->paths[i].function] += profile->paths[i].calls;
	*seal = luge_seal_of(counts, count);
}

static void put_profile(struct luge_bytes *out, uint64_t offset, const struct luge_profile *profile)
{
	struct luge_bytes journal = {.allocator = &luge_libc_allocator};
	struct luge_profile_state *state;

	luge_journal_write(&(struct luge_profiler){.profile = *profile}, true, &journal);
	luge_check_bytes(&journal);
	if (journal.size > LUGE_JOURNAL_MAX_BYTES)
		luge_fail(LUGE_EXIT_FAILURE,
			  "a profile can take %s, and these have too many paths; merge fewer",
			  luge_human_size(LUGE_JOURNAL_MAX_BYTES).text);
	state = put_mapped_chunk(out, offset, LUGE_CHUNK_PROFILE,
				 2 * (size_t)luge_align_up(journal.size, sizeof(uint64_t)));
	state->commit = journal.size;
	memcpy((char *)state + LUGE_STATE_BYTES, journal.data, journal.size);
	luge_bytes_release(&journal);
}

void luge_put_profile(struct luge_bytes *out, uint64_t offset, enum luge_mode mode,
		      const struct luge_profile *profile)
{
	(mode == LUGE_MODE_COUNT ? put_counters : put_profile)(out, offset, profile);
}
