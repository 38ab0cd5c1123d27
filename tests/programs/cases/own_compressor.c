// An instrumented library defines names that the agent uses too. The agent must keep to its own
// compressor, and its calls of memcpy are not the program's.
// flags: -fno-builtin
// lib: linked
// exit: 0
// calls: ZSTD_compress2=50000 LZ4_compress_fast_extState=50000 memcpy=50000
#include <string.h>

#include "check.h"

long ZSTD_compress2(void);
long LZ4_compress_fast_extState(void);

int main(void)
{
	for (long i = 1; i <= 50000; i++) {
		long copy;

		memcpy(&copy, &i, sizeof(copy));
		CHECK(ZSTD_compress2() == copy && LZ4_compress_fast_extState() == copy);
	}
	puts("ok");
}
