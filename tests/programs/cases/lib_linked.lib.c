#include "check.h"

static volatile long n;

TRACED static long linked_helper(long x)
{
	n++;
	return x + 1;
}

TRACED long linked_api(long x, long (*cb)(long))
{
	return linked_helper(cb(linked_helper(x)));
}
