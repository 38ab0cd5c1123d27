#include "trace/sharing.h"

#include <errno.h>
#include <string.h>

#include "base/map.h"
#include "format/chunk.h"
#include "format/libcalls.h"
#include "os/heap.h"
#include "os/memory.h"
#include "sinks/file_sharing.h"

enum {
	/* Once every slab has been tried, a search tries only this many again. */
	RETRIES = 4,
};

/* What this process has read of the file. */
static struct {
	struct luge_file_sink *file;
	struct luge_heap heap;
	uint64_t read_bytes;
	struct luge_map chunks; /* by likeness() */
	struct luge_map claims; /* from a module's key to its first id */
	uint32_t free_function;
	struct luge_mapped_record *slabs;
	size_t slab_count;
	size_t slab_capacity;
	/* The leases held, by offset. The kernel would grant a process its own lease again. */
	struct luge_map leases;
	size_t slabs_tried; /* modulo the number of slabs, the next one to try */
} shared;

static uint64_t likeness(const struct luge_chunk *chunk)
{
	return (uint64_t)chunk->payload_checksum << 32 | chunk->header_checksum;
}

static int learn_claim(const struct luge_claim_record *claim)
{
	uint32_t *first = luge_map_insert(&shared.claims, claim->module_key);

	if (claim->first_function != shared.free_function ||
	    claim->function_count > LUGE_FIRST_LIBCALL - claim->first_function)
		return -EBADMSG;
	if (!first)
		return -ENOMEM;
	*first = claim->first_function;
	shared.free_function += claim->function_count;
	return 0;
}

static int learn_slab(const struct luge_chunk *chunk, const struct luge_mapped_record *slab)
{
	uint64_t begin = shared.read_bytes + sizeof(*chunk) + chunk->payload_bytes;
	uint64_t padding = slab->state_offset - begin;

	if (padding > chunk->mapped_bytes || slab->content_bytes > chunk->mapped_bytes ||
	    padding + LUGE_STATE_BYTES + slab->content_bytes != chunk->mapped_bytes)
		return -EBADMSG;
	/* A machine with smaller pages may have made the slab. */
	if (slab->state_offset % luge_page_bytes())
		return 0;
	if (luge_reserve(&shared.heap.allocator, (void *)&shared.slabs, &shared.slab_capacity,
			 shared.slab_count + 1, sizeof(*slab)) < 0)
		return -ENOMEM;
	shared.slabs[shared.slab_count++] = *slab;
	return 0;
}

static int learn_chunk(void)
{
	struct {
		struct luge_chunk chunk;
		union {
			struct luge_claim_record claim;
			struct luge_mapped_record slab;
		} payload;
	} next = {0};
	const struct luge_chunk *chunk = &next.chunk;
	int error = luge_shared_file_read(shared.file, shared.read_bytes, &next, sizeof(next));

	if (error)
		return error;
	if (!luge_chunk_header_is_sound(chunk))
		return -EBADMSG;
	if (chunk->type != LUGE_CHUNK_CLAIM && chunk->type != LUGE_CHUNK_COUNTERS)
		error = luge_map_insert(&shared.chunks, likeness(chunk)) ? 0 : -ENOMEM;
	else if (chunk->payload_bytes != sizeof(next.payload) ||
		 !luge_chunk_payload_is_sound(chunk, &next.payload))
		error = -EBADMSG;
	else if (chunk->type == LUGE_CHUNK_CLAIM)
		error = learn_claim(&next.payload.claim);
	else
		error = learn_slab(chunk, &next.payload.slab);
	shared.read_bytes += luge_chunk_span(chunk);
	return error;
}

static int catch_up(uint64_t *committed)
{
	uint64_t file_bytes = 0;
	int error =
		luge_shared_file_read(shared.file, offsetof(struct luge_header, committed_bytes),
				      committed, sizeof(*committed));

	while (!error && shared.read_bytes < *committed)
		error = learn_chunk();
	if (!error)
		error = luge_shared_file_size(shared.file, &file_bytes);
	if (!error && (shared.read_bytes != luge_align_up(*committed, LUGE_CHUNK_ALIGNMENT) ||
		       file_bytes < *committed))
		error = -EBADMSG;
	return error;
}

static int check_header(const struct luge_header *wanted)
{
	struct luge_sink *sink = &shared.file->sink;
	struct luge_header found = {0};
	uint64_t file_bytes;
	int error = luge_shared_file_size(shared.file, &file_bytes);

	if (!error && !file_bytes)
		return sink->ops->write(sink, 0, wanted, (size_t)wanted->committed_bytes);
	if (!error)
		error = luge_shared_file_read(shared.file, 0, &found, sizeof(found));
	if (!error && (memcmp(&found, wanted, offsetof(struct luge_header, committed_bytes)) != 0 ||
		       found.flags != wanted->flags || found.build_hash != wanted->build_hash))
		return -EMEDIUMTYPE;
	return error;
}

int luge_sharing_join(struct luge_file_sink *file, const struct luge_header *preamble)
{
	int error;

	/* A forked child may have inherited this state in mid-update. */
	memset(&shared, 0, sizeof(shared));
	shared.file = file;
	shared.read_bytes = LUGE_HEADER_BYTES;
	shared.free_function = 1;
	shared.chunks.allocator = shared.claims.allocator = shared.leases.allocator =
		luge_heap_init(&shared.heap);

	error = luge_shared_file_lock(file);
	if (!error)
		error = check_header(preamble);
	if (!error)
		error = catch_up(&(uint64_t){0});
	luge_shared_file_unlock(file);
	return error;
}

int luge_sharing_begin_append(uint64_t *committed_bytes)
{
	int error = luge_shared_file_lock(shared.file);

	return error ? error : catch_up(committed_bytes);
}

void luge_sharing_end_append(void)
{
	luge_shared_file_unlock(shared.file);
}

bool luge_sharing_has(const struct luge_chunk *chunk)
{
	return luge_map_find(&shared.chunks, likeness(chunk));
}

bool luge_sharing_find_claim(struct luge_claim_record *claim)
{
	const uint32_t *first = luge_map_find(&shared.claims, claim->module_key);

	claim->first_function = first ? *first : shared.free_function;
	return first;
}

static bool lease(const struct luge_mapped_record *slab)
{
	return !luge_map_find(&shared.leases, slab->state_offset) &&
	       !luge_shared_file_lease(shared.file, slab->state_offset) &&
	       luge_map_insert(&shared.leases, slab->state_offset);
}

int luge_sharing_prepare_slab(const struct luge_mapped_record *slab)
{
	lease(slab);
	/* A killed process may have left part of a chunk here. */
	return luge_shared_file_clear(shared.file, slab->state_offset,
				      slab->state_offset + LUGE_STATE_BYTES + slab->content_bytes);
}

bool luge_sharing_lease_spare(size_t least_bytes, struct luge_mapped_record *slab)
{
	size_t untried = shared.slab_count - LUGE_MIN(shared.slab_count, shared.slabs_tried);

	for (size_t tries = LUGE_MIN(untried + RETRIES, shared.slab_count); tries; tries--) {
		*slab = shared.slabs[shared.slabs_tried++ % shared.slab_count];
		if (slab->content_bytes >= least_bytes && lease(slab))
			return true;
	}
	return false;
}
