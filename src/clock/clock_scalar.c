#include <time.h>

#include "clock/clock.h"
#include "os/syscall.h"

/* The kernel's id for a thread's clock. pthread_getcpuclockid() needs the thread to be alive. */
#define TASK_CLOCK_SHIFT 3
#define THREAD_SCHEDULER_CLOCK 6

static enum luge_clock_source source;
static luge_clock_function *vdso_clock;

void luge_clock_use(enum luge_clock_source chosen, luge_clock_function *vdso)
{
	source = chosen;
	vdso_clock = vdso;
}

static uint64_t read_ns(clockid_t clock)
{
	struct timespec time;

	/* An initialiser could become a call of memset. */
	time.tv_sec = time.tv_nsec = 0;
	/* The kernel builds the vDSO without vector instructions. */
	if (vdso_clock)
		vdso_clock(clock, &time);
	else
		LUGE_SYSCALL(clock_gettime, clock, &time);
	return (uint64_t)time.tv_sec * LUGE_NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t luge_clock_monotonic_ns(void)
{
	return read_ns(CLOCK_MONOTONIC);
}

uint64_t luge_clock_processor_ns(void)
{
	return read_ns(CLOCK_PROCESS_CPUTIME_ID);
}

uint64_t luge_clock_thread_ns(void)
{
	return read_ns(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t luge_clock_task_ns(uint32_t tid)
{
	return read_ns((clockid_t)(~tid << TASK_CLOCK_SHIFT | THREAD_SCHEDULER_CLOCK));
}

uint64_t luge_clock_unix_ns(void)
{
	return read_ns(CLOCK_REALTIME);
}

enum luge_clock_source luge_clock_source(void)
{
	return source;
}

uint64_t luge_clock_ticks(void)
{
	return source == LUGE_CLOCK_CYCLES ? luge_counter_read() : luge_clock_monotonic_ns();
}
