/* Changes its own code, through LLVM's runtime or by itself. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

#include "processes/scenario.h"

#define PATCHED 1
#define ENTRY 0

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): LLVM's header is for C++ only */
int __xray_set_handler(void (*handler)(int32_t, int));
int __xray_patch(void);
int __xray_unpatch(void);
int __xray_patch_function(int32_t id);
uintptr_t __xray_function_address(int32_t id);
size_t __xray_max_function_id(void);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

LEAF(work)
LEAF(other)

static _Thread_local int entries;
static atomic_int spinning;
static atomic_bool finished;

UNTRACED static void count_entry(int32_t id, int kind)
{
	(void)id;
	entries += kind == ENTRY;
}

UNTRACED static int32_t id_of(void (*function)(void))
{
	int32_t id = (int32_t)__xray_max_function_id();

	while (id && __xray_function_address(id) != (uintptr_t)function)
		id--;
	return id;
}

UNTRACED static void *spin(void *unused)
{
	work();
	for (spinning++; !finished;)
		work();
	return unused;
}

UNTRACED static void patch(char **arguments)
{
	int thread_count = arguments[1] ? 2 : 0;
	pthread_t threads[2];

	repeat(other, 5);
	for (int i = 0; i < thread_count; i++)
		CHECK(!pthread_create(&threads[i], NULL, spin, NULL));
	while (spinning < thread_count)
		usleep(100);
	CHECK(__xray_set_handler(count_entry));
	if (!strcmp(arguments[0], "all"))
		CHECK(__xray_patch() == PATCHED);
	else
		CHECK(__xray_patch_function(id_of(work)) == PATCHED);
	repeat(work, 100);
	CHECK(__xray_unpatch() == PATCHED);
	repeat(work, 100);
	CHECK(entries == 100);
	finished = 1;
	for (int i = 0; i < thread_count; i++)
		CHECK(!pthread_join(threads[i], NULL));
}

UNTRACED static void already_patched(char **arguments)
{
	(void)arguments;
	CHECK(__xray_set_handler(count_entry));
	repeat(work, 100);
	CHECK(entries == 100);
}

/* As a hooking library does: whole pages, and a few bytes from the start of a page. */
UNTRACED static void make_writable(char **arguments)
{
	uintptr_t page_bytes = (uintptr_t)getpagesize();
	char *page = (char *)work - (uintptr_t)work % page_bytes;

	(void)arguments;
	repeat(work, 5);
	CHECK(!mprotect(page, page_bytes, PROT_READ | PROT_WRITE | PROT_EXEC));
	CHECK(!mprotect(page, (char *)work + 5 - page, PROT_READ | PROT_WRITE | PROT_EXEC));
	repeat(work, 5);
	*(volatile char *)page = *page;
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"patch", patch}, {"premain", already_patched}, {"writable", make_writable}, {0}};

	CHECK(argc > 1);
	play(scenarios, argv);
	return 0;
}
