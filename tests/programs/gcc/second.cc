#include "shared.h"

__attribute__((noipa)) int elsewhere(int number)
{
	return twice(number) + 1;
}
