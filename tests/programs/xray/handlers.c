/* Uses XRay's handlers, and prints what must not depend on the runtime. */
#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "processes/scenario.h"
#include "xray/api.h"

/* LLVM's runtime can call the handler of an event with the stack misaligned. */
#ifdef __x86_64__
#define REALIGNED __attribute__((force_align_arg_pointer))
#else
#define REALIGNED
#endif

LEAF(leaf)

TRACED static void jumper(void)
{
	leaf();
}

TRACED __attribute__((xray_always_instrument, xray_log_args(1))) void with_argument(uintptr_t value)
{
	__asm__ volatile("" ::"r"(value));
}

TRACED static void outer(void)
{
	jumper();
	with_argument(UINTPTR_MAX - 1);
	KEEP();
}

UNTRACED static void print_call(int32_t id, int kind)
{
	printf("call %#x %d\n", id, kind);
}

UNTRACED static void print_again(int32_t id, int kind)
{
	printf("other %#x %d\n", id, kind);
}

UNTRACED static void print_argument(int32_t id, int kind, uint64_t argument)
{
	printf("argument %#x %d %#llx\n", id, kind, (unsigned long long)argument);
}

UNTRACED static void calls(char **arguments)
{
	(void)arguments;
	SHOW(__xray_remove_handler());
	SHOW(__xray_set_handler(print_call));
	outer();
	SHOW(__xray_patch());
	outer();
	SHOW(__xray_set_handler_arg1(print_argument));
	SHOW(__xray_set_handler(print_again));
	outer();
	SHOW(__xray_remove_handler());
	outer();
	SHOW(__xray_remove_handler_arg1());
	outer();
	SHOW(__xray_set_handler(print_call));
	SHOW(__xray_unpatch_function(id_of(jumper)));
	outer();
	SHOW(__xray_unpatch());
	outer();
	SHOW(__xray_patch_function(id_of(leaf)));
	outer();
}

UNTRACED static void once(char **arguments)
{
	(void)arguments;
	CHECK(__xray_set_handler(print_call) && __xray_patch() == SUCCESS);
	outer();
	CHECK(__xray_remove_handler());
	outer();
}

UNTRACED static void print_and_unpatch(int32_t id, int kind)
{
	print_call(id, kind);
	SHOW(__xray_unpatch_function(id));
}

UNTRACED static void print_and_leave(int32_t id, int kind)
{
	print_call(id, kind);
	SHOW(__xray_remove_handler());
}

UNTRACED static void reentry(char **arguments)
{
	(void)arguments;
	CHECK(__xray_set_handler(print_and_unpatch) && __xray_patch() == SUCCESS);
	repeat(outer, 2);
	CHECK(__xray_set_handler(print_and_leave) && __xray_patch() == SUCCESS);
	outer();
}

TRACED static void emit(void)
{
	__xray_customevent("custom", 6);
	__xray_typedevent(7, "typed", 5);
	KEEP();
}

REALIGNED UNTRACED static void print_custom(void *payload, size_t bytes)
{
	printf("custom %.*s\n", (int)bytes, (const char *)payload);
}

REALIGNED UNTRACED static void print_typed(size_t type, const void *payload, size_t bytes)
{
	printf("typed %u %.*s\n", (uint16_t)type, (int)bytes, (const char *)payload);
}

UNTRACED static void events(char **arguments)
{
	static const char first[] = "type", second[] = "type";

	(void)arguments;
	SHOW(__xray_register_event_type(first));
	SHOW(__xray_register_event_type(second));
	SHOW(__xray_register_event_type(first));
	SHOW(__xray_set_customevent_handler(print_custom));
	emit();
	SHOW(__xray_patch());
	emit();
	SHOW(__xray_set_typedevent_handler(print_typed));
	emit();
	SHOW(__xray_remove_customevent_handler());
	emit();
	SHOW(__xray_remove_typedevent_handler());
	emit();
}

UNTRACED static void call_plugin(void *plugin)
{
	((void (*)(void))dlsym(plugin, "library_step"))();
}

UNTRACED static void plugins(char **paths)
{
	CHECK(__xray_set_handler(print_call));
	for (; *paths; paths++) {
		void *plugin = dlopen(*paths, RTLD_NOW);

		CHECK(plugin);
		call_plugin(plugin);
		SHOW(__xray_patch());
		call_plugin(plugin);
		CHECK(!dlclose(plugin));
	}
}

UNTRACED static void forks(char **arguments)
{
	pid_t child;

	(void)arguments;
	CHECK(__xray_set_handler(print_call) && __xray_patch() == SUCCESS);
	child = fork();
	if (child) {
		await_success(child);
		leaf();
	} else {
		outer();
		SHOW(__xray_remove_handler());
		outer();
		_exit(0);
	}
}

/* On x86-64, what a patched entry sled calls. */
UNTRACED static void *trampoline_of(void (*function)(void))
{
	const char *sled = (const char *)(uintptr_t)function;
	int32_t distance;

	CHECK(!memcmp(sled, "\xff\x15", 2));
	memcpy(&distance, sled + 2, sizeof(distance));
	return *(void *const *)(sled + 6 + distance);
}

UNTRACED static void trampolines(char **arguments)
{
	void *fast = trampoline_of(leaf);

	(void)arguments;
	CHECK(__xray_patch() == SUCCESS && trampoline_of(leaf) == fast);
	CHECK(__xray_set_handler(print_call) && trampoline_of(leaf) != fast);
	CHECK(__xray_remove_handler() && trampoline_of(leaf) == fast);
}

UNTRACED static void round_up(int32_t id, int kind)
{
	CHECK(id && kind < 2 && fegetround() == FE_TONEAREST && !fesetround(FE_UPWARD));
}

/* On x86-64, the first call finds the x87 unit unused, and the second does not. */
UNTRACED static void rounding(char **arguments)
{
	(void)arguments;
	CHECK(__xray_set_handler(round_up) && __xray_patch() == SUCCESS);
	leaf();
	CHECK(fegetround() == FE_TONEAREST && !fesetround(FE_DOWNWARD));
	leaf();
	CHECK(fegetround() == FE_DOWNWARD);
}

static atomic_bool is_over;
static atomic_long handled, made;

UNTRACED static void count_call(int32_t id, int kind)
{
	handled += id && kind == 0;
}

UNTRACED static void *make_calls(void *unused)
{
	for (; !is_over; made++)
		jumper();
	return unused;
}

UNTRACED static void flicker(char **arguments)
{
	pthread_t threads[2];

	(void)arguments;
	CHECK(__xray_patch() == SUCCESS);
	for (int i = 0; i < 2; i++)
		CHECK(!pthread_create(&threads[i], NULL, make_calls, NULL));
	for (int round = 0; round < 50; round++) {
		long before = handled;

		CHECK(__xray_set_handler(count_call));
		while (handled == before)
			continue;
		CHECK(__xray_remove_handler());
	}
	is_over = true;
	for (int i = 0; i < 2; i++)
		CHECK(!pthread_join(threads[i], NULL));
	printf("%ld\n", (long)made);
}

UNTRACED int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"calls", calls},
		{"once", once},
		{"reentry", reentry},
		{"events", events},
		{"plugins", plugins},
		{"forks", forks},
		{"flicker", flicker},
		{"rounding", rounding},
		{"trampolines", trampolines},
		{0},
	};

	CHECK(argc > 1 && !setvbuf(stdout, NULL, _IONBF, 0));
	play(scenarios, argv);
	return 0;
}
