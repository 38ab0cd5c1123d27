// Four coroutines yield from inside traced frames, so exits do not nest with entries.
// exit: 0
// calls: co_body=4 co_step=1000 co_yield_now=1000 co_resume=1004
#include <stdlib.h>
#include <ucontext.h>

#include "check.h"

static ucontext_t sched, co[4];
static volatile long sum[4], done;

TRACED void co_yield_now(int id)
{
	CHECK(swapcontext(&co[id], &sched) == 0);
}

TRACED long co_step(int id, long x)
{
	co_yield_now(id);
	return x + id;
}

TRACED void co_body(int id)
{
	for (int i = 0; i < 250; i++)
		sum[id] += co_step(id, i);
	done++;
}

TRACED void co_resume(int id)
{
	CHECK(swapcontext(&sched, &co[id]) == 0);
}

int main(void)
{
	for (int id = 0; id < 4; id++) {
		getcontext(&co[id]);
		co[id].uc_stack = (stack_t){.ss_sp = malloc(65536), .ss_size = 65536};
		co[id].uc_link = &sched;
		makecontext(&co[id], (void (*)(void))co_body, 1, id);
	}
	for (int round = 0; round < 251; round++)
		for (int id = 0; id < 4; id++)
			co_resume(id);
	CHECK(done == 4);
	for (int id = 0; id < 4; id++)
		CHECK(sum[id] == 31125 + 250 * id);
	puts("ok");
}
