/* So many functions that the last is past the end of a first slab of counters. */
#include "check.h"

#define ONE(name)              \
	TRACED void name(void) \
	{                      \
		KEEP();        \
	}
#define FOUR(name) ONE(name##a) ONE(name##b) ONE(name##c) ONE(name##d)
#define SIXTEEN(name) FOUR(name##a) FOUR(name##b) FOUR(name##c) FOUR(name##d)
#define SIXTY_FOUR(name) SIXTEEN(name##a) SIXTEEN(name##b) SIXTEEN(name##c) SIXTEEN(name##d)
#define MANY(name) SIXTY_FOUR(name##a) SIXTY_FOUR(name##b) SIXTY_FOUR(name##c) SIXTY_FOUR(name##d)

MANY(first_)
MANY(second_)
MANY(third_)
ONE(plugin_step)
