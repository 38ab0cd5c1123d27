/* Calls into a library whose branch targets are checked. */
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "trees/scenario.h"

enum {
	CHECKED_TARGETS = 0x10, /* PROT_BTI */
};

long increment(long value);
long twice(long (*function)(long), long value);
long doubled(long (*function)(long), long value);

UNTRACED void lawful(void)
{
	CHECK(twice(increment, 1) == 3 && doubled(increment, 1) == 4);
}

UNTRACED void past_the_landing_pad(void)
{
	CHECK(doubled((long (*)(long))((char *)increment + 4), 1) == 4);
}

UNTRACED static int guard_agent(struct dl_phdr_info *object, size_t size, void *context)
{
	for (int i = 0; i < object->dlpi_phnum && strstr(object->dlpi_name, "libluge"); i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			return !mprotect((void *)(object->dlpi_addr + segment->p_vaddr),
					 segment->p_filesz,
					 PROT_READ | PROT_EXEC | CHECKED_TARGETS);
	}
	return 0;
}

/* The agent is not marked unless its start files are, and those run again at exit. */
UNTRACED void agent_too(void)
{
	lawful();
	CHECK(dl_iterate_phdr(guard_agent, NULL));
	lawful();
	CHECK(dlsym(RTLD_DEFAULT, "lawful"));
	_exit(0);
}
