/*
 * zstd calls these two through weak references, which the loader would bind to any program that
 * traces its own copy of zstd. Hidden definitions keep the agent's copy of zstd from calling the
 * program.
 */
unsigned long long ZSTD_trace_compress_begin(const void *context);
void ZSTD_trace_compress_end(unsigned long long trace, const void *details);

/* Returning 0 turns zstd's tracing off. */
unsigned long long ZSTD_trace_compress_begin(const void *context)
{
	(void)context;
	return 0;
}

void ZSTD_trace_compress_end(unsigned long long trace, const void *details)
{
	(void)trace;
	(void)details;
}
