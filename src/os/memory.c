#include "os/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/membarrier.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "base/macros.h"
#include "os/system.h"

#define PRIVATE_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define MAX_ERRNO 4095

size_t luge_page_bytes(void)
{
	return getauxval(AT_PAGESZ);
}

static void *as_address(long result)
{
	return result < 0 && result >= -MAX_ERRNO ? NULL : (void *)result;
}

static void *map_writable(void *address, size_t bytes, int flags)
{
	return as_address(LUGE_SYSCALL(mmap, address, bytes, PROT_READ | PROT_WRITE, flags, -1));
}

void *luge_memory_map(size_t bytes)
{
	return map_writable(NULL, bytes, PRIVATE_FLAGS);
}

void *luge_memory_map_at(uintptr_t address, size_t bytes)
{
	void *mapped = map_writable((void *)address, bytes, PRIVATE_FLAGS | MAP_FIXED_NOREPLACE);

	/* Older kernels and emulators take the address as a hint. */
	if (mapped && (uintptr_t)mapped != address) {
		luge_memory_unmap(mapped, bytes);
		return NULL;
	}
	return mapped;
}

void *luge_memory_replace(void *address, size_t bytes)
{
	return map_writable(address, bytes, PRIVATE_FLAGS | MAP_FIXED);
}

void *luge_memory_map_inherited(size_t bytes)
{
	return map_writable(NULL, bytes, MAP_SHARED | MAP_ANONYMOUS);
}

void *luge_memory_remap(void *address, size_t old_bytes, size_t new_bytes)
{
	return as_address(LUGE_SYSCALL(mremap, address, old_bytes, new_bytes, MREMAP_MAYMOVE));
}

void luge_memory_unmap(const void *address, size_t bytes)
{
	LUGE_SYSCALL(munmap, address, bytes);
}

int luge_memory_map_shared(int fd, uint64_t offset, size_t bytes, void **address)
{
	long result =
		LUGE_SYSCALL(mmap, *address, bytes, PROT_READ | PROT_WRITE,
			     MAP_SHARED | (*address ? MAP_FIXED : 0), fd, LUGE_MMAP_OFFSET(offset));

	if (!as_address(result))
		return (int)result;
	*address = (void *)result;
	return 0;
}

int luge_memory_view(int fd, uint64_t offset, size_t bytes, bool is_writable, void **address)
{
	long result = LUGE_SYSCALL(mmap, NULL, bytes, PROT_READ | (is_writable ? PROT_WRITE : 0),
				   MAP_SHARED, fd, LUGE_MMAP_OFFSET(offset));

	*address = as_address(result);
	return *address ? 0 : (int)result;
}

const void *luge_memory_map_file(const char *path, size_t *bytes)
{
	int fd = luge_file_open(path, O_RDONLY | O_NONBLOCK);
	const void *mapped = NULL;
	struct stat status;

	if (fd < 0)
		return NULL;
	if (!luge_file_status(fd, "", &status) && S_ISREG(status.st_mode)) {
		*bytes = (size_t)status.st_size;
		mapped = as_address(LUGE_SYSCALL(mmap, NULL, *bytes, PROT_READ, MAP_PRIVATE, fd));
	}
	luge_file_close(fd);
	return mapped;
}

int luge_memory_alias(void *known, uint64_t distance, size_t bytes, void **address)
{
	long result;

	/* After mlockall() the alias would be locked too, which would allocate all its pages. */
	LUGE_SYSCALL(munlock, known, 1);
	/* An old size of 0 leaves the old mapping in place. */
	result = LUGE_SYSCALL(mremap, known, 0, distance + bytes, MREMAP_MAYMOVE);
	if (!as_address(result))
		return (int)result;
	if (distance)
		luge_memory_unmap((void *)result, distance);
	*address = (char *)result + distance;
	return 0;
}

int luge_memory_move(void *address, size_t bytes, void *destination)
{
	long result = LUGE_SYSCALL(mremap, address, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
				   destination);

	return as_address(result) ? 0 : (int)result;
}

int luge_memory_populate(void *address, size_t bytes)
{
	uintptr_t first = luge_align_down((uintptr_t)address, luge_page_bytes());
	long error = LUGE_SYSCALL(madvise, first, (uintptr_t)address + bytes - first,
				  MADV_POPULATE_WRITE);

	/* madvise() fails with EFAULT where a store would have raised SIGBUS. */
	return error == -EFAULT ? -ENOMEM : (int)error;
}

void luge_memory_discard(void *address, size_t bytes)
{
	LUGE_SYSCALL(madvise, address, luge_align_down(bytes, luge_page_bytes()), MADV_REMOVE);
}

int luge_memory_protect(uintptr_t address, size_t bytes, int protection)
{
	return (int)LUGE_SYSCALL(mprotect, address, bytes, protection);
}

void luge_memory_flush_code(uint8_t *low, uint8_t *high)
{
	__builtin___clear_cache((char *)low, (char *)high);
}

void luge_memory_prepare_to_publish(void)
{
	if (__libc_single_threaded)
		LUGE_SYSCALL(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
}

void luge_memory_publish_code(void)
{
	if (__libc_single_threaded)
		return;
	/* Registering again is free, and a forked child may need it. */
	if (LUGE_SYSCALL(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE) < 0 ||
	    LUGE_SYSCALL(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) < 0)
		LUGE_SYSCALL(membarrier, MEMBARRIER_CMD_GLOBAL);
}

void luge_memory_wipe_on_fork(void *address, size_t bytes)
{
	/* MADV_WIPEONFORK needs anonymous memory, and the start of .bss can be file-backed. */
	if (luge_memory_replace(address, bytes))
		LUGE_SYSCALL(madvise, address, bytes, MADV_WIPEONFORK);
}
