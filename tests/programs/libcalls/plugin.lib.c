/* A library that makes library calls, and tells what addresses it has for the functions. */
#include <unistd.h>

#include "check.h"

TRACED void plugin_nap(void)
{
	CHECK(!usleep(0));
}

UNTRACED void *plugin_address_of_usleep(void)
{
	return (void *)usleep;
}

/* The same register serves for the calls and for the comparison. */
TRACED int plugin_nap_and_compare(void *other)
{
	int (*function)(useconds_t) = usleep;

	__asm__("" : "+r"(function));
	CHECK(!function(0) && !function(0));
	return (void *)function == other;
}
