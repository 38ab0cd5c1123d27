/*
 * Each time that luge attaches to a process anew, the agent's variables are put back as they were
 * when it was loaded. The few that must outlast that are marked.
 */
#pragma once

#include <stddef.h>

struct luge_lasting {
	const volatile void *address;
	size_t bytes;
};

/* Without it, some linkers drop a section that only its bounds are asked of. */
#if __has_attribute(retain)
#define LUGE_RETAINED __attribute__((used, retain))
#else
#define LUGE_RETAINED __attribute__((used))
#endif

/* Follows the definition of a variable at file scope. */
#define LUGE_LASTING(variable)                                                              \
	LUGE_RETAINED __attribute__((                                                       \
		section("luge_lasting"),                                                    \
		aligned(sizeof(void *)))) static struct luge_lasting lasting_##variable = { \
		&(variable), sizeof(__typeof__(variable))}
