#include "lib/trace/groups.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "format/chunk.h"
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

const struct luge_listed_chunk *luge_runs_list(struct luge_runs *runs,
					       const struct luge_chunk_group *group, size_t *count)
{
	*count = runs->fd >= 0;
	return &group->first;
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
