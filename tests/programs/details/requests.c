/* A server's requests, named by texts and marks. The first argument picks what it does. */
#include <luge.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define TRACED __attribute__((noinline))
#define UNTRACED __attribute__((xray_never_instrument))

static volatile long sink;

TRACED void lookup(int table, const char *key)
{
	sink += table + (long)key;
}

TRACED double pair(const char *key, double weight, const char *value)
{
	sink += (long)key + (long)value;
	return 2 * weight;
}

TRACED void handle(const char *request, int keys, int sleeps_ms)
{
	char text[32];

	sink += (long)request;
	luge_mark("begin");
	for (int i = 0; i < keys; i++) {
		snprintf(text, sizeof(text), "key %d", i);
		lookup(i, text);
		luge_mark(text);
	}
	if (sleeps_ms)
		usleep(1000 * sleeps_ms);
	luge_mark(request);
	sink++;
}

UNTRACED static void serve(int keys)
{
	for (int i = 0; i < 9; i++) {
		luge_mark("between");
		if (i == 4)
			handle("GET \"slow\"\n\033[2J\xff</script>", keys, 30);
		else
			handle("GET fast", 1, 0);
	}
}

UNTRACED static void pointers(const char *place)
{
	size_t page = sysconf(_SC_PAGESIZE), bytes = 4 * page;
	char *room = !strcmp(place, "stack") ? alloca(bytes)
					     : mmap(0, bytes, PROT_READ | PROT_WRITE,
						    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *pages = (char *)memset(room, 0, bytes) + -(uintptr_t)room % page;
	char *end = pages + 2 * page;

	CHECK(!mprotect(end, page, PROT_NONE));
	errno = EDOM;
	lookup(0, NULL);
	lookup(1, (const char *)8);
	lookup(2, (const char *)-1);
	lookup(3, end);
	lookup(4, "");
	lookup(5, memcpy(end - 5, "last", sizeof("last")));
	lookup(6, memcpy(end - 4, (char[]){'o', 'p', 'e', 'n'}, 4));
	lookup(7, memcpy(pages + page - 3, "across pages", sizeof("across pages")));
	lookup(8, memset(pages, 'x', 256));
	lookup(9, memset(pages, 'x', 257));
	CHECK(pair("k", 1.5, "v") == 3 && errno == EDOM);
	CHECK(!mprotect(end, page, PROT_READ | PROT_WRITE));
}

UNTRACED static void *outlive(void *main_thread)
{
	pthread_join((pthread_t)main_thread, NULL);
	lookup(2, "orphan");
	return NULL;
}

UNTRACED static void family(void)
{
	char name[] = "parent";
	pthread_t thread;

	lookup(0, name);
	if (!fork()) {
		lookup(1, strcpy(name, "child"));
		_exit(0);
	}
	wait(NULL);
	pthread_create(&thread, NULL, outlive, (void *)pthread_self());
	pthread_exit(NULL);
}

static volatile sig_atomic_t signals;

UNTRACED static void say(char letter)
{
	char text[201] = "";

	lookup(letter, memset(text, letter, sizeof(text) - 1));
	luge_mark(text);
}

UNTRACED static void on_alarm(int number)
{
	(void)number;
	say('h');
	signals++;
}

UNTRACED static void storm(void)
{
	const struct itimerval once = {.it_value.tv_usec = 100};
	long rounds = 0;

	say('m');
	signal(SIGALRM, on_alarm);
	for (int i = 0; i < 200; i++) {
		setitimer(ITIMER_REAL, &once, NULL);
		for (; signals == i; rounds++)
			say('m');
	}
	printf("%ld %d\n", rounds + 1, signals);
}

UNTRACED int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "serve"))
		serve(argc > 2 ? atoi(argv[2]) : 2);
	else if (!strcmp(argv[1], "pointers"))
		pointers(argc > 2 ? argv[2] : "mapping");
	else if (!strcmp(argv[1], "family"))
		family();
	else
		storm();
	return 0;
}
