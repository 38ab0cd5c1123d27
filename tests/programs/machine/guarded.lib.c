/* Built with branch protection, under which a tail call through a pointer goes by x16 or x17. */
#include "check.h"

TRACED long increment(long value)
{
	return value + 1;
}

TRACED long twice(long (*function)(long), long value)
{
	return function(function(value));
}

TRACED long doubled(long (*function)(long), long value)
{
	return 2 * function(value);
}
