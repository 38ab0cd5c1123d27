/* Stands in front of functions that the agent uses, and checks that only its own calls arrive. */
#include <stddef.h>

#include "check.h"

static volatile int is_watching;
static volatile long strays;

UNTRACED void *memcpy(void *to, const void *from, size_t bytes)
{
	strays += is_watching;
	for (size_t i = 0; i < bytes; i++)
		((volatile char *)to)[i] = ((const char *)from)[i];
	return to;
}

UNTRACED void *memset(void *to, int value, size_t bytes)
{
	strays += is_watching;
	for (size_t i = 0; i < bytes; i++)
		((volatile char *)to)[i] = (char)value;
	return to;
}

TRACED void leaf(void)
{
	KEEP();
}

int main(void)
{
	is_watching = 1;
	for (int i = 0; i < 50000; i++)
		leaf();
	is_watching = 0;
	CHECK(!strays);
	puts("ok");
}
