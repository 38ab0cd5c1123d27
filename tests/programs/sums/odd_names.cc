/* Hot functions whose symbols mean something in a pattern, and cold ones that it could catch. */
#include "check.h"

#define NAMED(function, symbol)                 \
	TRACED void function() __asm__(symbol); \
	TRACED void function()                  \
	{                                       \
		KEEP();                         \
	}

NAMED(hot_dot, "hot.part$1")
NAMED(cold_dot, "hot_part$1")
NAMED(hot_star, "star*")
NAMED(cold_star, "starry")
NAMED(hot_class, "class[ab]{c,d}")
NAMED(cold_class, "classac")
NAMED(hot_equal, "is=a #b")

namespace shapes
{
template <typename T> __attribute__((noinline)) void scale(T)
{
	KEEP();
}
} // namespace shapes

int main()
{
	for (int i = 0; i < 100; i++) {
		hot_dot();
		hot_star();
		hot_class();
		hot_equal();
		shapes::scale(i);
	}
	cold_dot();
	cold_star();
	cold_class();
	shapes::scale(1.0);
}
