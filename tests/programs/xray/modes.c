/* Uses XRay's log API, and prints what must not depend on the runtime. */
#include <pthread.h>
#include <stdlib.h>

#include "processes/scenario.h"
#include "xray/api.h"

LEAF(before)
LEAF(during)
LEAF(after)

TRACED __attribute__((xray_always_instrument, xray_log_args(1))) void with_argument(uintptr_t value)
{
	__asm__ volatile("" ::"r"(value));
}

TRACED static void outer(void)
{
	during();
	with_argument(77);
	KEEP();
}

TRACED static void emit(void)
{
	__xray_customevent("a longer payload", 16);
	__xray_typedevent(7, "typed", 5);
	KEEP();
}

UNTRACED static int init(size_t bytes, size_t count, void *config, size_t config_bytes)
{
	return printf("init %zu %zu %s %zu\n", bytes, count, (char *)config, config_bytes) > 0;
}

UNTRACED static int finalize(void)
{
	return puts("finalize") < 0 ? 0 : 3;
}

UNTRACED static int flush(void)
{
	return puts("flush") >= 0;
}

UNTRACED static void handle(int32_t id, int kind)
{
	printf("call %d %d\n", id, kind);
}

UNTRACED static void handle_argument(int32_t id, int kind, uint64_t argument)
{
	printf("argument %d %d %d\n", id, kind, (int)argument);
}

UNTRACED static struct buffer next_buffer(struct buffer previous)
{
	static const char text[] = "abc";

	return previous.bytes < 3 ? (struct buffer){text, previous.bytes + 1} : (struct buffer){0};
}

UNTRACED static void print_buffer(const char *mode, struct buffer buffer)
{
	printf("buffer %s %.*s\n", mode ? mode : "-", (int)buffer.bytes, (const char *)buffer.data);
}

UNTRACED static void try_all(void)
{
	const char *mode = __xray_log_get_current_mode();

	printf("mode %s\n", mode ? mode : "-");
	SHOW(__xray_log_init(1, 2, "plain", 3));
	SHOW(__xray_log_init_mode("mine", "text"));
	SHOW(__xray_log_init_mode_bin("mine", "binary", 4));
	SHOW(__xray_log_init_mode("other", "text"));
	SHOW(__xray_log_init_mode("mine", NULL));
	outer();
	SHOW(__xray_log_finalize());
	SHOW(__xray_log_process_buffers(print_buffer));
	SHOW(__xray_log_flushLog());
}

UNTRACED static void own(char **arguments)
{
	const struct impl whole = {init, finalize, handle, flush},
			  part = {init, finalize, handle, 0};
	char name[] = "mine";

	(void)arguments;
	try_all();
	SHOW(__xray_log_register_mode(name, part));
	SHOW(__xray_log_register_mode(name, whole));
	name[0] = 'w';
	SHOW(__xray_log_register_mode("mine", whole));
	SHOW(__xray_log_register_mode("xray-basic", whole));
	SHOW(__xray_log_select_mode(name));
	SHOW(__xray_log_select_mode("mine"));
	try_all();
	SHOW(__xray_patch());
	SHOW(__xray_set_handler_arg1(handle_argument));
	__xray_log_set_buffer_iterator(next_buffer);
	try_all();
	__xray_remove_log_impl();
	try_all();
	__xray_set_log_impl(whole);
	try_all();
	__xray_set_log_impl(part);
	try_all();
	__xray_set_log_impl(whole);
	__xray_log_remove_buffer_iterator();
	try_all();
	SHOW(__xray_log_select_mode("xray-basic"));
	outer();
}

static FILE *saved;
static int buffer_count;

UNTRACED static void save_buffer(const char *mode, struct buffer buffer)
{
	CHECK(mode && fwrite(buffer.data, buffer.bytes, 1, saved) == 1);
	buffer_count++;
}

UNTRACED static void save(const char *path)
{
	saved = fopen(path, "w");
	CHECK(saved);
	buffer_count = 0;
	SHOW(__xray_log_process_buffers(save_buffer));
	CHECK(!fclose(saved));
}

UNTRACED static void *call_twice(void *unused)
{
	repeat(outer, 2);
	return unused;
}

/* The arguments are a mode and its configuration. It leaves two logs, of 5 and 1 calls of outer. */
UNTRACED static void cycle(char **arguments)
{
	const char *mode = arguments[0], *config = arguments[1];
	pthread_t thread;

	before();
	SHOW(__xray_log_init_mode(mode, config));
	SHOW(__xray_log_select_mode(mode));
	SHOW(__xray_log_finalize());
	SHOW(__xray_log_flushLog());
	SHOW(__xray_log_init_mode(mode, config));
	SHOW(__xray_log_init_mode(mode, config));
	SHOW(__xray_patch());
	for (int i = 0; i < 2; i++)
		CHECK(!pthread_create(&thread, NULL, call_twice, NULL) &&
		      !pthread_join(thread, NULL));
	outer();
	SHOW(__xray_log_flushLog());
	SHOW(__xray_log_finalize());
	after();
	SHOW(__xray_log_finalize());
	SHOW(__xray_log_init_mode(mode, config));
	save("first.log");
	SHOW(buffer_count);
	SHOW(__xray_log_flushLog());
	SHOW(__xray_log_flushLog());
	SHOW(__xray_log_init_mode(mode, config));
	outer();
	SHOW(__xray_log_finalize());
	save("second.log");
	SHOW(__xray_log_flushLog());
}

/* The arguments are FDR mode's configuration, and how many calls to make before the last. */
UNTRACED static void fill(char **arguments)
{
	SHOW(__xray_log_select_mode("xray-fdr"));
	SHOW(__xray_log_init_mode("xray-fdr", arguments[0]));
	SHOW(__xray_patch());
	repeat(during, atoi(arguments[1]));
	outer();
	emit();
	SHOW(__xray_log_finalize());
	save("first.log");
	SHOW(buffer_count);
}

/* A thread that is asleep has its calls in the log too. */
UNTRACED static void *call_and_sleep(void *barrier)
{
	outer();
	pthread_barrier_wait(barrier);
	pause();
	return NULL;
}

UNTRACED static void sleeper(char **arguments)
{
	pthread_barrier_t barrier;
	pthread_t thread;

	CHECK(!__xray_log_select_mode("xray-fdr") && __xray_patch() == SUCCESS);
	before();
	SHOW(__xray_log_init_mode("xray-fdr", ""));
	CHECK(!pthread_barrier_init(&barrier, NULL, 2) &&
	      !pthread_create(&thread, NULL, call_and_sleep, &barrier));
	pthread_barrier_wait(&barrier);
	SHOW(__xray_log_finalize());
	save(arguments[0]);
}

UNTRACED static void idle(char **arguments)
{
	const char *mode = __xray_log_get_current_mode();

	(void)arguments;
	puts(mode ? mode : "-");
	before();
}

UNTRACED int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"own", own},         {"cycle", cycle}, {"fill", fill},
		{"sleeper", sleeper}, {"idle", idle},   {0},
	};

	CHECK(argc > 1 && !setvbuf(stdout, NULL, _IONBF, 0));
	play(scenarios, argv);
	return 0;
}
