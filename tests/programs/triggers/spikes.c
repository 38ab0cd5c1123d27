/*
 * Reads lines of "FUNCTION MILLISECONDS", calls that function, and prints its pid. It does so first
 * too. "fork" leaves the rest to a child, and "spin" starts a thread that calls both all the time.
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))
#define UNTRACED __attribute__((xray_never_instrument))

static volatile int served;

TRACED void request(int ms)
{
	if (ms)
		usleep(1000 * ms);
	served++;
}

TRACED void other(int ms)
{
	served--;
	request(ms);
}

UNTRACED static void *spin(void *context)
{
	for (;;)
		other(0);
	return context;
}

UNTRACED int main(void)
{
	pthread_t thread;
	char name[16];
	int ms;

	request(0);
	for (;;) {
		dprintf(STDOUT_FILENO, "%d\n", getpid());
		if (scanf("%15s %d", name, &ms) != 2)
			return 0;
		if (!strcmp(name, "request"))
			request(ms);
		else if (!strcmp(name, "other"))
			other(ms);
		else if (!strcmp(name, "spin"))
			pthread_create(&thread, NULL, spin, NULL);
		else if (!strcmp(name, "fork") && fork())
			return wait(NULL) < 0;
	}
}
