#include "check.h"

TRACED long ZSTD_compress2(void)
{
	static long calls;

	return ++calls;
}

TRACED long LZ4_compress_fast_extState(void)
{
	static long calls;

	return ++calls;
}

TRACED void *memcpy(void *to, const void *from, size_t bytes)
{
	for (size_t i = 0; i < bytes; i++)
		((volatile char *)to)[i] = ((const char *)from)[i];
	return to;
}
