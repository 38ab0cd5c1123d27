/* With second.cc and by_hand.S, a program that is linked in every way. */
#include <cstdio>

#include "shared.h"

long unused(long number)
{
	return twice(number) + 1;
}

int main(int argc, char **)
{
	int sum = twice(argc);

	sum += elsewhere(argc);
	try {
		sum += elsewhere(-argc);
	} catch (int thrown) {
		sum += 10 * thrown;
	}
	std::puts(sum + by_hand() == 37 ? "ok" : "wrong");
}
