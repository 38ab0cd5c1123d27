/*
 * Scenes for LUGE_BUDGET, named by the first argument. Each watches its functions' entry sleds and
 * goes on until they change, so none depends on how soon the helper thread runs.
 */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/wait.h>

#include "budget/sleds.h"

enum {
	FEW = 100,
	SLOW_CALLS = 300,
	BURST = 20000,
	THREADS = 3,
	CHILDREN = 8,
	LOADS = 3,
	DEPTH = 20,
	OPEN_CALLS = 2,
	PATIENCE_SECONDS = 60,
};

static struct sled hot_sled, named_sled, leaf_sled, nest_sled;

TRACED void hot(void)
{
	KEEP();
}

TRACED void named(void)
{
	KEEP();
}

/* Long against its own two events, even under emulation. */
TRACED void slow(void)
{
	usleep(300);
	KEEP();
}

TRACED void few(void (*function)(void))
{
	for (int i = 0; i < FEW; i++)
		function();
	KEEP();
}

TRACED uint64_t leaf(uint64_t value)
{
	KEEP();
	return value + 1;
}

static uint64_t (*volatile leaf_pointer)(uint64_t) = leaf;

TRACED uint64_t jump_through(uint64_t value)
{
	__attribute__((musttail)) return leaf_pointer(value + 1);
}

TRACED uint64_t jump(uint64_t value)
{
	__attribute__((musttail)) return jump_through(value + 1);
}

TRACED uint64_t recurse(uint64_t depth) /* NOLINT(misc-no-recursion) */
{
	uint64_t sum = depth ? jump(recurse(depth - 1)) : 0;

	KEEP();
	return sum;
}

/* An entry sled goes just before the trace is told. XRay's API waits until both are done. */
UNTRACED static void await_helper(void)
{
	size_t (*count_objects)(void) = (size_t (*)(void))dlsym(RTLD_DEFAULT, "__xray_num_objects");

	CHECK(count_objects);
	while (!count_objects())
		;
}

static long inner_calls;

void nest(int levels);

/*
 * The helper patches under the loader's lock, which this callback holds. So no sled changes during
 * one of these calls, and each is recorded whole. Returns 1 if nest() is muted, or -1.
 */
UNTRACED static int call_nest_unless_muted(struct dl_phdr_info *object, size_t size, void *unused)
{
	if (is_muted(&nest_sled))
		return 1;
	for (int i = 0; i < BURST; i++, inner_calls++)
		nest(0);
	return -1;
}

/* That many calls are still open when the inner ones get it muted. */
TRACED void nest(int levels) /* NOLINT(misc-no-recursion) */
{
	if (levels > 1)
		nest(levels - 1);
	if (levels == 1) {
		/* The sleep lets the helper take the lock. */
		while (dl_iterate_phdr(call_nest_unless_muted, NULL) < 0)
			usleep(1);
		await_helper();
	}
	KEEP();
}

UNTRACED static void heat(void (*function)(void), const struct sled *sled)
{
	while (!is_muted(sled))
		function();
	await_helper();
}

UNTRACED static void mixed(void)
{
	for (int i = 0; i < SLOW_CALLS; i++)
		slow();
	for (unsigned i = 1; !is_muted(&hot_sled); i++)
		(i % BURST ? hot : slow)();
	await_helper();
	few(slow);
}

UNTRACED static void pair(void)
{
	while (!is_muted(&hot_sled)) {
		hot();
		named();
	}
	for (int i = 0; i < BURST; i++)
		named();
	await_helper();
}

UNTRACED static void both(void)
{
	pair();
	heat(named, &named_sled);
}

UNTRACED static void brief(void)
{
	for (int i = 0; i < 30; i++)
		few(hot);
}

UNTRACED static void cut(void)
{
	nest(OPEN_CALLS);
	printf("%ld\n", inner_calls);
}

UNTRACED static void cool(void)
{
	heat(hot, &hot_sled);
	/* Work earns a probe sooner than sleep does. */
	while (is_muted(&hot_sled))
		KEEP();
	await_helper();
	few(hot);
}

UNTRACED static void killed(void)
{
	heat(hot, &hot_sled);
	few(slow);
	raise(SIGKILL);
}

/* It runs through a muting, a probe and another muting. */
UNTRACED static void *spin(void *unused)
{
	static _Atomic unsigned changes;

	for (unsigned seen; (seen = changes) < 3;) {
		CHECK(recurse(DEPTH) == UINT64_C(3) * DEPTH);
		if (is_muted(&leaf_sled) != seen % 2)
			atomic_compare_exchange_strong(&changes, &seen, seen + 1);
	}
	return unused;
}

UNTRACED static void threads(void)
{
	pthread_t spinners[THREADS];

	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&spinners[i], NULL, spin, NULL));
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_join(spinners[i], NULL));
	await_helper();
}

UNTRACED static void fork_children(void (*scene)(void))
{
	int status;

	for (int i = 0; i < CHILDREN; i++) {
		pid_t child = fork();

		CHECK(child >= 0);
		if (!child) {
			alarm(PATIENCE_SECONDS);
			scene();
			_exit(0);
		}
	}
	for (int i = 0; i < CHILDREN; i++)
		CHECK(wait(&status) > 0 && !status);
}

/* Its first event comes once its helper is asleep, and it never fills a buffer. */
UNTRACED static void quiet_child(void)
{
	usleep(50000);
	slow();
	while (is_muted(&hot_sled))
		usleep(1000);
	await_helper();
	few(hot);
}

UNTRACED static void heirs(void)
{
	heat(hot, &hot_sled);
	fork_children(quiet_child);
}

UNTRACED static void workers(void)
{
	fork_children(mixed);
}

UNTRACED static void reload(void)
{
	struct sled sled;

	for (int i = 0; i < LOADS; i++) {
		void *library = dlopen("./libplug.so", RTLD_NOW);
		void (*plug)(void);

		CHECK(library);
		plug = (void (*)(void))dlsym(library, "plug");
		/* Later loads may be muted again before this looks. */
		sled = i ? sled : sled_at((uintptr_t)plug);
		sled.code = sled_at((uintptr_t)plug).code;
		heat(plug, &sled);
		CHECK(!dlclose(library));
	}
	/* The probe that lets this back finds the library gone. */
	cool();
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	{"mixed", mixed}, {"pair", pair},       {"both", both},     {"brief", brief},
	{"cut", cut},     {"cool", cool},       {"killed", killed}, {"threads", threads},
	{"heirs", heirs}, {"workers", workers}, {"reload", reload},
};

UNTRACED int main(int argc, char **argv)
{
	size_t i = 0;

	CHECK(argc == 2);
	alarm(PATIENCE_SECONDS);
	hot_sled = sled_at((uintptr_t)hot);
	named_sled = sled_at((uintptr_t)named);
	leaf_sled = sled_at((uintptr_t)leaf);
	nest_sled = sled_at((uintptr_t)nest);
	while (strcmp(argv[1], scenes[i].name) != 0)
		CHECK(++i < sizeof(scenes) / sizeof(scenes[0]));
	scenes[i].play();
	return 0;
}
