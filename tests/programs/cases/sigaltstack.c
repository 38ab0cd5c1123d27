// A handler on a small guarded alternate stack (kernel minimum + 4 KiB, at least the
// classic SIGSTKSZ of 8 KiB) makes a thread's first traced call and 100,000 more.
// exit: 0
// calls: alt_handler=100 alt_work=100000
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "check.h"

static char *base;
static long size;
static volatile long work, on_alt;

TRACED void alt_work(void)
{
	work++;
}

TRACED void alt_handler(int sig)
{
	char *here = __builtin_frame_address(0);
	on_alt += here >= base && here < base + size;
	for (int i = 0; i < 1000; i++)
		alt_work();
}

UNTRACED static void *thread(void *arg)
{
	CHECK(!sigaltstack(&(stack_t){.ss_sp = base, .ss_size = size}, NULL));
	for (int i = 0; i < 100; i++)
		raise(SIGUSR1);
	return NULL;
}

UNTRACED static long least_signal_stack(void)
{
#ifdef _SC_MINSIGSTKSZ
	return sysconf(_SC_MINSIGSTKSZ);
#else
	return (long)getauxval(51); /* AT_MINSIGSTKSZ, or 0 */
#endif
}

int main(void)
{
	pthread_t t;
	size = (least_signal_stack() + 4096 + 63) & -64;
	if (size < 8192)
		size = 8192;
	base = mmap(NULL, size + 65536, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(base != MAP_FAILED);
	base += 65536;
	CHECK(!mprotect(base, size, PROT_READ | PROT_WRITE));
	CHECK(!sigaction(SIGUSR1,
			 &(struct sigaction){.sa_handler = alt_handler, .sa_flags = SA_ONSTACK},
			 NULL));
	CHECK(!pthread_create(&t, NULL, thread, NULL) && !pthread_join(t, NULL));
	CHECK(on_alt == 100 && work == 100000);
	puts("ok");
}
