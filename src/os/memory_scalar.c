#include <sys/mman.h>

#include "os/ledger.h"
#include "os/memory.h"
#include "os/syscall.h"

#define PRIVATE_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

static void *map_writable(void *address, size_t bytes, int flags)
{
	return luge_mapped_address(
		LUGE_SYSCALL(mmap, address, bytes, PROT_READ | PROT_WRITE, flags, -1));
}

void *luge_memory_map(size_t bytes)
{
	return luge_ledger_add(map_writable(NULL, bytes, PRIVATE_FLAGS), bytes, false);
}

void *luge_memory_map_at(uintptr_t address, size_t bytes)
{
	void *mapped = map_writable((void *)address, bytes, PRIVATE_FLAGS | MAP_FIXED_NOREPLACE);

	/* Older kernels and emulators take the address as a hint. */
	if (mapped && (uintptr_t)mapped != address) {
		luge_memory_unmap(mapped, bytes);
		return NULL;
	}
	return luge_ledger_add(mapped, bytes, false);
}

void *luge_memory_replace(void *address, size_t bytes)
{
	return map_writable(address, bytes, PRIVATE_FLAGS | MAP_FIXED);
}

void *luge_memory_map_inherited(size_t bytes)
{
	return luge_ledger_add(map_writable(NULL, bytes, MAP_SHARED | MAP_ANONYMOUS), bytes, false);
}

void luge_memory_unmap(const void *address, size_t bytes)
{
	luge_ledger_remove(address, bytes);
	LUGE_SYSCALL(munmap, address, bytes);
}

int luge_memory_protect(uintptr_t address, size_t bytes, int protection)
{
	return (int)LUGE_SYSCALL(mprotect, address, bytes, protection);
}
