#include "record/mode.h"

#include "record/config.h"

const struct luge_mode_ops *luge_mode_chosen(void)
{
	static const struct luge_mode_ops *const writers[] = {
		[LUGE_MODE_TRACE] = &luge_trace_mode,
		[LUGE_MODE_RING] = &luge_ring_mode,
		[LUGE_MODE_PROFILE] = &luge_profile_mode,
		[LUGE_MODE_COUNT] = &luge_count_mode,
	};

	return writers[luge_config.settings.mode];
}

int luge_mode_consume_all(struct luge_stream *stream, struct luge_scratch *scratch)
{
	int error = 0;

	while (!error && luge_queue_backlog_bytes(&stream->queue))
		error = luge_mode_chosen()->consume(stream, scratch);
	return error;
}
