/* What two files both define, and the linker must keep once. */
#pragma once

template <typename Number> __attribute__((noipa)) Number twice(Number number)
{
	if (number < 0)
		throw number;
	return number + number;
}

int elsewhere(int number);
extern "C" int by_hand(void);
