/*
 * Shows which register each parameter is given on another machine. Built for that machine, it has
 * the DWARF. Built for this one, it calls the same addresses with known numbers in the registers.
 */
#define PROBE __attribute__((noinline, aligned(256), section("probes")))
#define USE(value) __asm__ volatile("" : : "m"(value))

struct three {
	int a, b, c;
};

struct point {
	float x, y;
};

struct large {
	long long words[3];
};

#ifdef FOREIGN
PROBE void aligned_pair(int first, long long second, int third)
{
	USE(first);
	USE(second);
	USE(third);
}

PROBE int floats(float scale, struct point point, short count)
{
	USE(scale);
	USE(point);
	return count;
}

PROBE struct large make(int seed)
{
	return (struct large){{seed}};
}

PROBE void structs(struct three three, struct large large, int last)
{
	USE(three);
	USE(large);
	USE(last);
}
#else
#define STAND_IN(name)                                                                        \
	__attribute__((weak)) PROBE long name(long a, long b, long c, long d, long e, long f) \
	{                                                                                     \
		return a + b + c + d + e + f;                                                 \
	}

STAND_IN(aligned_pair)
STAND_IN(floats)
STAND_IN(make)
STAND_IN(structs)

__attribute__((xray_never_instrument)) int main(void)
{
	aligned_pair(1, 2, 3, 4, 5, 6);
	floats(1, 2, 3, 4, 5, 6);
	make(1, 2, 3, 4, 5, 6);
	structs(1, 2, 3, 4, 5, 6);
	return 0;
}
#endif
