/* The tests overwrite this long name in the binary, and pass the thread's name. */
#include <pthread.h>

#include "check.h"

TRACED void
placeholder_placeholder_placeholder_placeholder_placeholder_placeholder_placeholder(void)
{
	usleep(20000);
	KEEP();
}

int main(int argc, char **argv)
{
	CHECK(argc == 2 && !pthread_setname_np(pthread_self(), argv[1]));
	placeholder_placeholder_placeholder_placeholder_placeholder_placeholder_placeholder();
	puts("ok");
}
