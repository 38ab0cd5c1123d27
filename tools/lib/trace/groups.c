#include "lib/trace/groups.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "format/chunk.h"
#include "lib/trace/chunks.h"
#include "lib/util/files.h"

static void note_damage(struct luge_runs *runs, struct luge_damage damage)
{
	damage.trace = runs->trace;
	if (LUGE_APPEND(&runs->damage, damage) < 0)
		runs->error = -ENOMEM;
}

void luge_runs_use_file(struct luge_runs *runs, const struct luge_tracefile *trace)
{
	if (trace == runs->trace)
		return;
	if (runs->fd >= 0)
		close(runs->fd);
	runs->trace = trace;
	runs->fd = open(trace->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (runs->fd < 0)
		note_damage(runs, (struct luge_damage){.error = -errno});
}

void luge_runs_use_piece(struct luge_runs *runs, size_t piece)
{
	const struct luge_tracefile_thread *whole = runs->place.whole;

	luge_runs_use_file(runs,
			   whole->pieces.count ? whole->pieces.items[piece].trace : runs->home);
	runs->thread = whole->pieces.count ? whole->pieces.items[piece].thread : whole;
}

/* Adds a chunk of the thread to the list, if it can be the group's next. */
static void keep(struct luge_runs *runs, const struct luge_chunk_group *group,
		 struct luge_listed_chunk chunk)
{
	const struct luge_listed_chunk *last =
		runs->listed.count ? &runs->listed.items[runs->listed.count - 1] : &group->first;

	if (chunk.serial == runs->thread->serial && chunk.sequence >= last->sequence &&
	    chunk.bytes <= sizeof(struct luge_chunk) + LUGE_PAYLOAD_MAX_BYTES &&
	    LUGE_APPEND(&runs->listed, chunk) < 0)
		runs->error = -ENOMEM;
}

/*
 * Lists the group by a scan of its section, and of the damaged list chunk that ends it. The events
 * of any chunks that the scan cannot find are put down to the damage of the list.
 */
static void scan_group(struct luge_runs *runs, const struct luge_chunk_group *group,
		       struct luge_chunks *chunks)
{
	struct luge_damage damage = {.thread = runs->thread, .lost_events = group->event_count};
	struct luge_events_record record;
	struct luge_chunk chunk;
	uint64_t offset = group->list_offset;
	int result;

	chunks->offset = group->first.offset;
	chunks->file_bytes = chunks->committed_bytes = runs->trace->read_bytes;
	while (chunks->offset <= group->list_offset &&
	       (result = luge_chunks_next(chunks, &offset, &chunk))) {
		if (result == -ENOMEM) {
			runs->error = result;
			return;
		}
		if (result < 0 && chunks->offset <= group->list_offset)
			note_damage(runs,
				    (struct luge_damage){.begin = offset, .end = chunks->offset});
		if (result < 0 || chunk.type != LUGE_CHUNK_EVENTS ||
		    chunk.payload_bytes < sizeof(record))
			continue;
		memcpy(&record, chunks->payload, sizeof(record));
		if (luge_events_record_is_sound(&record))
			keep(runs, group, luge_list_chunk(offset, &chunk, &record));
	}
	for (size_t i = 0; i < runs->listed.count; i++)
		damage.lost_events -=
			LUGE_MIN(damage.lost_events, runs->listed.items[i].event_count);
	damage.begin = LUGE_MIN(offset, group->list_offset);
	damage.end = LUGE_MAX(chunks->offset, group->list_offset);
	note_damage(runs, damage);
}

static void read_list(struct luge_runs *runs, const struct luge_chunk_group *group)
{
	struct luge_chunks chunks = {.fd = runs->fd, .window = runs->chunk};
	struct luge_listed_chunk listed;
	struct luge_chunk chunk;
	int error;

	chunks.window.size = 0;
	runs->listed_group = group;
	runs->listed.count = 0;
	error = luge_chunks_read(&chunks, group->list_offset, &chunk);
	if (error == -ENOMEM) {
		runs->error = error;
	} else if (error || chunk.type != LUGE_CHUNK_LIST) {
		scan_group(runs, group, &chunks);
	} else {
		for (size_t i = 0; i < chunk.payload_bytes / sizeof(listed); i++) {
			memcpy(&listed, chunks.payload + i * sizeof(listed), sizeof(listed));
			keep(runs, group, listed);
		}
	}
	runs->chunk = chunks.window;
}

const struct luge_listed_chunk *luge_runs_list(struct luge_runs *runs,
					       const struct luge_chunk_group *group, size_t *count)
{
	*count = runs->fd >= 0;
	if (runs->fd < 0 || !group->list_offset)
		return &group->first;
	if (group != runs->listed_group)
		read_list(runs, group);
	*count = runs->listed.count;
	return runs->listed.items;
}

void luge_runs_lose(struct luge_runs *runs, const struct luge_listed_chunk *listed)
{
	note_damage(runs, (struct luge_damage){
				  .thread = runs->thread,
				  .begin = listed->offset,
				  .end = luge_align_up(listed->offset + listed->bytes,
						       LUGE_CHUNK_ALIGNMENT),
				  .lost_events = listed->event_count,
			  });
}

/* A sound chunk can differ from its listing if the file has been rewritten. */
static bool is_as_listed(const struct luge_listed_chunk *listed, const struct luge_chunk *chunk,
			 const struct luge_events_record *record)
{
	struct luge_listed_chunk found = luge_list_chunk(listed->offset, chunk, record);

	return chunk->type == LUGE_CHUNK_EVENTS && luge_events_record_is_sound(record) &&
	       !memcmp(&found, listed, sizeof(found));
}

bool luge_runs_fetch(struct luge_runs *runs, const struct luge_listed_chunk *listed,
		     struct luge_events_record *record, struct luge_input *rest)
{
	struct luge_chunk chunk;
	const void *payload;

	runs->chunk.size = 0;
	if (!luge_bytes_extend(&runs->chunk, listed->bytes)) {
		runs->error = -ENOMEM;
		return false;
	}
	*rest = (struct luge_input){
		.data = runs->chunk.data,
		.size = luge_read_at(runs->fd, listed->offset, runs->chunk.data, listed->bytes)};
	luge_input_copy(rest, &chunk, sizeof(chunk));
	payload = rest->data;
	luge_input_copy(rest, record, sizeof(*record));
	if (!rest->failed && luge_chunk_header_is_sound(&chunk) &&
	    chunk.payload_bytes == sizeof(*record) + rest->size &&
	    luge_chunk_payload_is_sound(&chunk, payload) && is_as_listed(listed, &chunk, record))
		return true;
	luge_runs_lose(runs, listed);
	return false;
}
