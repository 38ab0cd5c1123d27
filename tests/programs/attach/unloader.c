/* At its first line of input it unloads a plugin, keeps data where that began, and forks. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "check.h"

#define PAGE_BYTES 4096

/* Taken for program headers, the data leads to no valid address. */
TRACED static void replace_with_data(void *plugin)
{
	_Alignas(ElfW(Ehdr)) char data[PAGE_BYTES];
	const ElfW(Ehdr) *header = (const void *)data;
	Dl_info place;

	CHECK(dladdr(dlsym(plugin, "plug"), &place));
	memcpy(data, place.dli_fbase, sizeof(data));
	for (int i = 0; i < header->e_phnum; i++)
		((ElfW(Phdr) *)(void *)(data + header->e_phoff))[i].p_vaddr += UINT64_C(1) << 62;
	CHECK(!dlclose(plugin));
	CHECK(mmap(place.dli_fbase, sizeof(data), PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == place.dli_fbase);
	memcpy(place.dli_fbase, data, sizeof(data));
}

UNTRACED int main(int argc, char **argv)
{
	void *plugin = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
	pid_t child;
	int status;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	dprintf(1, "%d\n", getpid());
	CHECK(plugin && getchar() == '\n');
	replace_with_data(plugin);
	child = fork();
	if (!child)
		_exit(0);
	CHECK(waitpid(child, &status, 0) == child);
	dprintf(1, "%d\n", status);
	return getchar() != EOF;
}
