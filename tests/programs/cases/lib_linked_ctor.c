// Traced calls in a linked library's constructor and destructor. The loader runs them
// before and after those of an ordinary LD_PRELOAD library.
// lib: linked
// exit: 0
// calls: lctor_setup=10 lctor_ready=1 lctor_teardown=10

#include "check.h"

long lctor_ready(void);

int main(void)
{
	CHECK(lctor_ready() == 10);
} // the library's destructor prints ok
