// Names with templates, operators and commas.
#include "check.h"

namespace shapes
{
template <typename A, typename B> struct Pair {
	__attribute__((noinline)) void swap()
	{
		KEEP();
	}
	__attribute__((noinline)) void operator[](int)
	{
		KEEP();
	}
};

__attribute__((noinline)) void area(int, const char *)
{
	KEEP();
}
} // namespace shapes

int main()
{
	shapes::Pair<int, char> pair;

	pair.swap();
	pair[0];
	shapes::area(1, "");
	puts("ok");
}
