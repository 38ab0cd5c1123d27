/*
 * Fills every register, calls a function that is nothing but sleds, and looks at them again. The
 * arguments are a mode for state_ARCH.S, and a vector length in bytes or 0.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "check.h"

enum {
	STATE_BYTES = 16384,
	FIRST_REGISTERS_BYTES = 13 * sizeof(long),
	ROUNDS = 300,
	STREAMING = 2,
	SET_STREAMING_LENGTH = 63,
};

void pass_through(const void *before, void *after, void (*function)(void), long mode);

UNTRACED void plain(void)
{
	KEEP();
}

TRACED void leaf(void)
{
	KEEP();
}

TRACED void jumps_in(void)
{
	leaf();
}

TRACED void jumps_out(void)
{
	plain();
}

TRACED void sends(const char *text, size_t bytes)
{
#ifdef EVENTS
	__xray_customevent(text, bytes);
#endif
	KEEP();
}

UNTRACED int main(int argc, char **argv)
{
	static _Alignas(16) unsigned char before[STATE_BYTES], expected[STATE_BYTES],
		after[STATE_BYTES];
	void (*const functions[])(void) = {leaf, jumps_in, jumps_out, (void (*)(void))sends};
	long mode = strtol(argv[1], NULL, 0), length = strtol(argv[2], NULL, 0);
	int request = mode & STREAMING ? SET_STREAMING_LENGTH : PR_SVE_SET_VL;
	unsigned seed = 1;

	if (length && prctl(request, length) != length) {
		puts("absent");
		return 0;
	}
	for (int round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < sizeof(before) && round % 50 == 0; i++)
			before[i] = (unsigned char)rand_r(&seed);
		pass_through(before, expected, plain, mode);
		CHECK(!memcmp(before, expected, FIRST_REGISTERS_BYTES));
		for (size_t i = 0; i < sizeof(functions) / sizeof(*functions); i++) {
			pass_through(before, after, functions[i], mode);
			CHECK(!memcmp(after, expected, sizeof(after)));
		}
	}
	puts("ok");
	return 0;
}
