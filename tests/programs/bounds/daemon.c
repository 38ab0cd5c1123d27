/* Closes every descriptor but the standard ones, makes a call, and waits for the end of its input.
 */
#include "check.h"

TRACED void work(void)
{
	KEEP();
}

int main(void)
{
	char byte;

	closefrom(3);
	work();
	CHECK(write(1, "ready\n", 6) == 6);
	return (int)read(0, &byte, 1);
}
