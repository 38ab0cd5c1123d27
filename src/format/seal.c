#include "format/seal.h"

#include "format/chunk.h"

#define ONE_OPENING (UINT64_C(1) << 32)
/* A user that dies stays counted. The cap keeps the count from ever looking like LUGE_SEALED. */
#define MOST_USERS (UINT32_C(1) << 23)

uint64_t luge_seal_of(const uint64_t *counts, size_t count)
{
	return (uint64_t)luge_checksum(counts, count * sizeof(*counts)) << 32 | LUGE_SEALED;
}

/*
 * In both functions, another process can open the slab and count while this one reads the counts.
 * That changes the seal, so what was read is used only if the seal is still the same afterwards.
 */
bool luge_seal_open(_Atomic uint64_t *seal, const uint64_t *counts, size_t count)
{
	uint64_t seen = atomic_load(seal);

	for (;;) {
		bool is_closed = luge_seal_is_closed(seen);
		bool is_sound = !is_closed || seen == luge_seal_of(counts, count);
		uint32_t users = is_closed ? 1 : LUGE_MIN((uint32_t)seen + 1, MOST_USERS);
		uint64_t opened = luge_align_down(seen, ONE_OPENING) + ONE_OPENING + users;

		if (atomic_compare_exchange_strong(seal, &seen, is_sound ? opened : seen))
			return is_sound;
	}
}

void luge_seal_close(_Atomic uint64_t *seal, const uint64_t *counts, size_t count)
{
	uint64_t seen = atomic_load(seal);

	while (!atomic_compare_exchange_strong(
		seal, &seen, (uint32_t)seen == 1 ? luge_seal_of(counts, count) : seen - 1))
		;
}
