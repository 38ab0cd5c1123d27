#include "check.h"

TRACED long library_step(long value)
{
	return (value * 1103515245 + 12345) & 0x7fffffff;
}
