/* Event sleds in the forms that compilers get wrong, and with operands that are wrong. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "processes/scenario.h"

void library_event(const char *text, long bytes);

/* Its operands arrive in each other's registers. */
TRACED long swapped(long bytes, const char *text)
{
	__xray_customevent(text, bytes);
	return bytes;
}

/* So that the compiler makes no copies for constant operands. */
static long (*volatile call_swapped)(long, const char *) = swapped;

TRACED long rotated(const char *text, long bytes, short type)
{
	__xray_typedevent(type, text, bytes);
	return bytes;
}

/* A leaf, so clang 14 keeps the array in the red zone. */
TRACED long on_the_stack(long value)
{
	volatile long locals[8];

	for (int i = 0; i < 8; i++)
		locals[i] = value + i;
	__xray_customevent("red zone", 8);
	for (int i = 0; i < 8; i++)
		value += locals[i];
	return value;
}

UNTRACED static void shapes(char **arguments)
{
	(void)arguments;
	CHECK(call_swapped(13, "swapped-operands") == 13);
	CHECK(rotated("rotated-operands", 13, 7) == 13);
	CHECK(on_the_stack(1) == 37);
	library_event("from-library", 12);
}

UNTRACED static void wrong(char **arguments)
{
	long page = sysconf(_SC_PAGESIZE);
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)arguments;
	CHECK(pages != MAP_FAILED && !mprotect(pages + page, page, PROT_NONE));
	/* NOLINTNEXTLINE(bugprone-not-null-terminated-result): the page ends with the text */
	memcpy(pages + page - 9, "last-page", 9);
	call_swapped(8, NULL);
	call_swapped(8, pages + page);
	call_swapped(8, (const char *)UINTPTR_MAX);
	call_swapped(0, "nothing");
	call_swapped(100, pages + page - 9);
	call_swapped(-1, pages);
}

TRACED void typed(const char *text, long bytes, uint64_t type)
{
	__xray_typedevent(type, text, bytes);
}

static void (*volatile call_typed)(const char *, long, uint64_t) = typed;

UNTRACED static void types(char **arguments)
{
	static char longest[4097];

	(void)arguments;
	memset(longest, 'x', sizeof(longest));
	call_typed("narrow", 6, 65535);
	call_typed("wide-payload", 12, 70000);
	call_typed("", 0, 65536);
	call_typed("widest", 6, UINT64_MAX);
	call_typed(longest, sizeof(longest), (UINT64_C(1) << 40) + 1);
}

#ifdef LLVM_RUNTIME
int __xray_set_customevent_handler(void (*)(void *, size_t)), __xray_patch(void);
static int handled;

UNTRACED static void handle(void *payload, size_t bytes)
{
	handled += bytes == 11 && !memcmp(payload, "to-whomever", bytes);
}

TRACED static void send(void)
{
	__xray_customevent("to-whomever", 11);
}

UNTRACED static void handed_over(char **arguments)
{
	(void)arguments;
	send();
	CHECK(__xray_set_customevent_handler(handle) && __xray_patch() == 1);
	send();
	send();
	CHECK(dprintf(STDOUT_FILENO, "%d\n", handled) > 0);
}
#endif

UNTRACED int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{"shapes", shapes},
		{"wrong", wrong},
		{"types", types},
#ifdef LLVM_RUNTIME
		{"handed_over", handed_over},
#endif
		{NULL, NULL},
	};

	CHECK(argc > 1);
	play(scenarios, argv);
}
