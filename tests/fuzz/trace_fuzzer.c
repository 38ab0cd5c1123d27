/* Loads and walks a trace file. */
#include <sys/mman.h>
#include <unistd.h>

#include "format/chunk.h"
#include "fuzz.h"
#include "reader/walk.h"

static uint64_t open_calls;

/* Mends the checksums, or hardly any mutation would get past them. A bad magic stays damage. */
static void reseal(uint8_t *file, size_t size)
{
	for (uint64_t offset = LUGE_HEADER_BYTES; offset + sizeof(struct luge_chunk) <= size;) {
		struct luge_chunk *chunk = (void *)(file + offset);

		if (chunk->magic != LUGE_CHUNK_MAGIC ||
		    chunk->payload_bytes > size - offset - sizeof(*chunk)) {
			offset += LUGE_CHUNK_ALIGNMENT;
			continue;
		}
		luge_chunk_seal(chunk, chunk->type, chunk->payload_bytes, chunk->mapped_bytes);
		offset += luge_chunk_span(chunk);
	}
}

static void on_enter(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	(void)visitor;
	REQUIRE(call->depth == (parent ? parent->depth + 1 : 0));
	REQUIRE(!parent || parent->start_ns <= call->start_ns);
	open_calls++;
}

static void on_leave(struct luge_visitor *visitor, struct luge_call *call, struct luge_call *parent)
{
	(void)visitor;
	(void)parent;
	REQUIRE(open_calls--);
	REQUIRE(call->start_ns <= call->end_ns);
	REQUIRE(call->duration_ns <= call->end_ns - call->start_ns);
	REQUIRE(call->self_ns <= call->duration_ns);
}

static void on_thread_end(struct luge_visitor *visitor)
{
	(void)visitor;
	REQUIRE(!open_calls);
}

static void walk_twice(struct luge_recording *recording)
{
	struct luge_visitor visitor = {
		.enter = on_enter, .leave = on_leave, .thread_end = on_thread_end};
	struct luge_selection selection;
	uint64_t calls, lost_events;

	luge_selection_init(&selection);
	calls = luge_walk(recording, &selection, &visitor).calls;
	lost_events = luge_recording_lost_events(recording);
	selection.min_ns = 100;
	selection.from_ns = 1000;
	selection.max_depth = 3;
	REQUIRE(luge_walk(recording, &selection, &visitor).calls <= calls);
	REQUIRE(luge_recording_lost_events(recording) == lost_events);
	luge_selection_release(&selection);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("trace", 0);
	char *path = luge_print("/proc/self/fd/%d", fd);
	uint8_t *file = (uint8_t *)text_of(data, size);
	struct luge_recording recording;
	struct luge_problem problem;

	reseal(file, size);
	REQUIRE(fd >= 0 && write(fd, file, size) == (ssize_t)size);
	if (luge_recording_load(&recording, &path, 1, &problem) < 0)
		REQUIRE(strstr(problem.text, path));
	else
		walk_twice(&recording);
	luge_recording_release(&recording);
	free(file);
	free(path);
	close(fd);
	return 0;
}
