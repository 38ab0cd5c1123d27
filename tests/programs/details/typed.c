/* Parameters and results of every kind. The functions are weak, so their convention is fixed. */
#include <stdbool.h>
#include <stdint.h>

#include "check.h"

#define FIXED __attribute__((weak)) TRACED
#define USE(value) __asm__ volatile("" : : "r"(value))
#define USE_ALL(value) __asm__ volatile("" : : "m"(value))

enum colour {
	BELOW = -2,
	RED = -1,
	GREEN = 5
};

struct pair {
	int low;
	long high;
};

struct mixed {
	double weight;
	short tag;
};

struct large {
	long words[3];
};

struct __attribute__((packed)) crooked {
	char first;
	int second;
};

FIXED int narrow(int8_t tiny, uint16_t small, int whole, bool flag, char letter, enum colour colour)
{
	return tiny + small + whole + flag + letter + colour;
}

FIXED uint64_t wide(const char *text, int64_t end, uint64_t most, enum colour colour)
{
	USE(text);
	USE(colour);
	USE(end);
	return most;
}

FIXED double floats(double scale, int count, float shift, long total)
{
	return scale * count + shift + (double)total;
}

FIXED void structs(struct pair pair, struct mixed mixed, struct large large, int last)
{
	USE_ALL(pair);
	USE_ALL(mixed);
	USE_ALL(large);
	USE(last);
}

FIXED struct large make(int seed)
{
	return (struct large){{seed, seed, seed}};
}

FIXED int unclear(struct crooked crooked, int after)
{
	return crooked.second + after;
}

FIXED int listed(int count, ...)
{
	return count;
}

FIXED __attribute__((xray_always_instrument, xray_log_args(1))) long logged(long first, long second)
{
	return first + second;
}

FIXED bool nothing(void)
{
	return true;
}

/* The optimiser takes the first parameter out, so the second moves to its register. */
TRACED static int changed(int unused, int used)
{
	(void)unused;
	KEEP();
	return used + 1;
}

TRACED static int unchanged(int first, int second)
{
	KEEP();
	return first - second;
}

FIXED int parent(int count)
{
	int sum = 0;

	for (int i = 0; i < count; i++)
		sum += listed(i / 2);
	return sum;
}

UNTRACED int main(int argc, char **argv)
{
	(void)argv;
	narrow(-3, 65535, -70000, true, '\n', BELOW);
	/* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): a value with no name */
	wide((const char *)0x1230, INT64_MIN, UINT64_MAX, 9);
	floats(0.5, 7, 1.5F, -8);
	structs((struct pair){1, 2}, (struct mixed){0.5, 3}, (struct large){{4, 5, 6}}, 7);
	make(11);
	unclear((struct crooked){1, 2}, 0x55);
	logged(12, 13);
	nothing();
	USE(changed(argc + 0x10, argc + 0x20));
	USE(unchanged(argc + 8, argc));
	parent(3);
	return 0;
}
