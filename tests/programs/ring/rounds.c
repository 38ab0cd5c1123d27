/*
 * Each round spells its own number in calls of zero() and one(), so any part of a trace can be
 * checked, and a slot from another lap of a ring shows. Usage: rounds SCENE [COUNT].
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "../../../include/luge.h"
#include "check.h"

enum {
	BITS = 16,
	SPINNERS = 2,
	WARM_ROUNDS = 5000,
};

static atomic_bool is_over;
static atomic_uint warm_spinners;
static volatile unsigned digits[2];

static TRACED void zero(void)
{
	(void)digits[0];
}

static TRACED void one(void)
{
	(void)digits[1];
}

static TRACED void spell(unsigned number)
{
	for (unsigned bit = BITS; bit--;) {
		if (number >> bit & 1)
			one();
		else
			zero();
		KEEP();
	}
}

static UNTRACED void count_up(unsigned first, unsigned end)
{
	for (unsigned number = first; number < end; number++)
		spell(number);
}

static TRACED void *spin(void *unused)
{
	for (unsigned number = 0; !is_over; number++) {
		spell(number);
		if (number == WARM_ROUNDS)
			warm_spinners++;
	}
	return unused;
}

/* Says when the rings have wrapped, and goes on until its input ends. */
static UNTRACED void spin_until_told(void)
{
	pthread_t threads[SPINNERS];

	for (size_t i = 0; i < SPINNERS; i++)
		CHECK(!pthread_create(&threads[i], NULL, spin, NULL));
	while (warm_spinners < SPINNERS)
		usleep(1000);
	CHECK(puts("ready") >= 0 && !fflush(stdout));
	CHECK(getchar() == EOF);
	is_over = 1;
	for (size_t i = 0; i < SPINNERS; i++)
		CHECK(!pthread_join(threads[i], NULL));
}

static TRACED void *brief(void *unused)
{
	count_up(0, 20);
	return unused;
}

static UNTRACED void churn(unsigned count)
{
	for (pthread_t thread; count--;)
		CHECK(!pthread_create(&thread, NULL, brief, NULL) && !pthread_join(thread, NULL));
}

static UNTRACED void snapshot_between(unsigned rounds)
{
	for (unsigned part = 0; part < 3; part++) {
		CHECK(!part || !luge_snapshot());
		count_up(part * rounds, (part + 1) * rounds);
	}
}

static TRACED void stop_inside(void)
{
	CHECK(!luge_stop());
	KEEP();
}

static TRACED void start_inside(void)
{
	CHECK(!luge_start());
	KEEP();
}

static UNTRACED void toggle(unsigned count)
{
	for (unsigned number = 0; number < count; number++) {
		spell(number);
		stop_inside();
		spell(0);
		start_inside();
	}
}

static TRACED void dawdle(void)
{
	usleep(20000);
	KEEP();
}

static TRACED void request(unsigned rounds)
{
	count_up(0, rounds);
	dawdle();
	KEEP();
}

static UNTRACED void leave_marks(void)
{
	char long_text[300] = "";

	memset(long_text, 'x', sizeof(long_text) - 1);
	luge_mark("8 bytes.");
	spell(1);
	luge_mark("\033[2J\"\n\xff");
	luge_mark(long_text);
}

int main(int argc, char **argv)
{
	unsigned count = argc > 2 ? (unsigned)strtoul(argv[2], NULL, 10) : 0;
	const char *scene = argc > 1 ? argv[1] : "";

	if (!strcmp(scene, "spin"))
		spin_until_told();
	else if (!strcmp(scene, "churn"))
		churn(count);
	else if (!strcmp(scene, "snapshots"))
		snapshot_between(count);
	else if (!strcmp(scene, "toggle"))
		toggle(count);
	else if (!strcmp(scene, "request"))
		request(count);
	else if (!strcmp(scene, "marks"))
		leave_marks();
	else
		count_up(0, count);
	if (!strcmp(scene, "crash"))
		raise(SIGSEGV);
	if (!strcmp(scene, "kill"))
		raise(SIGKILL);
	puts("ok");
	return 0;
}
