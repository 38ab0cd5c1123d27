#include "record/mode.h"

#include "record/config.h"

const struct luge_writer *luge_writer_chosen(void)
{
	static const struct luge_writer *const writers[] = {
		[LUGE_MODE_TRACE] = &luge_chunk_writer,
		[LUGE_MODE_RING] = &luge_ring_writer,
		[LUGE_MODE_PROFILE] = &luge_profile_writer,
		[LUGE_MODE_COUNT] = &luge_count_writer,
	};

	return writers[luge_config.settings.mode];
}

int luge_writer_consume_all(struct luge_stream *stream, struct luge_scratch *scratch)
{
	int error = 0;

	while (!error && luge_queue_backlog_bytes(&stream->queue))
		error = luge_writer_chosen()->consume(stream, scratch);
	return error;
}
