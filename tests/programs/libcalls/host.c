/* Loads and unloads the libraries that it is given, in turn, and has each nap. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "libcalls/libcalls.h"

/* From Linux 6.3 on. */
#define SET_MDWE 65
#define REFUSE_EXEC_GAIN 1

UNTRACED static int count_mappings(void)
{
	FILE *list = fopen("/proc/self/maps", "r");
	int count = 0;

	CHECK(list);
	for (int byte; (byte = getc(list)) != EOF;)
		count += byte == '\n';
	fclose(list);
	return count;
}

TRACED static void visit(const char *path, bool moves)
{
	void *library = dlopen(path, RTLD_LAZY);
	void (*nap)(void) = library ? dlsym(library, "plugin_nap") : NULL;

	CHECK(nap);
	nap();
	CHECK(!dlclose(library));
	/* With one of its pages taken, the next load is somewhere else. */
	CHECK(!moves || mmap((void *)((size_t)nap & -(size_t)getpagesize()), 1, PROT_NONE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED);
}

/*
 * The arguments are the number of rounds, a manner, and the libraries. "staying" checks that no
 * mappings are left behind, "moving" has each load go somewhere new, and "denying" refuses writable
 * code.
 */
int main(int count, char **arguments)
{
	bool moves = !strcmp(arguments[2], "moving");
	int rounds = atoi(arguments[1]), before = count_mappings();

	if (!strcmp(arguments[2], "denying") && prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0L, 0L, 0L))
		return 77;
	for (int round = 0; round < rounds; round++) {
		for (int i = 3; i < count; i++)
			visit(arguments[i], moves);
	}
	CHECK(strcmp(arguments[2], "staying") != 0 || count_mappings() < before + 40);
	puts("ok");
	return 0;
}
