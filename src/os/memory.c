#include "os/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/membarrier.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/macros.h"
#include "os/kernel.h"
#include "os/ledger.h"
#include "os/system.h"
#include "os/threading.h"

size_t luge_page_bytes(void)
{
	return getauxval(AT_PAGESZ);
}

void *luge_memory_remap(void *address, size_t old_bytes, size_t new_bytes)
{
	void *moved;

	luge_ledger_remove(address, old_bytes);
	moved = luge_mapped_address(
		LUGE_SYSCALL(mremap, address, old_bytes, new_bytes, MREMAP_MAYMOVE));
	luge_ledger_add(moved ? moved : address, moved ? new_bytes : old_bytes, false);
	return moved;
}

int luge_memory_map_shared(int fd, uint64_t offset, size_t bytes, void **address)
{
	long result =
		LUGE_SYSCALL(mmap, *address, bytes, PROT_READ | PROT_WRITE,
			     MAP_SHARED | (*address ? MAP_FIXED : 0), fd, LUGE_MMAP_OFFSET(offset));

	if (!luge_mapped_address(result))
		return (int)result;
	luge_ledger_remove((void *)result, bytes);
	*address = luge_ledger_add((void *)result, bytes, true);
	return 0;
}

int luge_memory_view(int fd, uint64_t offset, size_t bytes, bool is_writable, void **address)
{
	long result = LUGE_SYSCALL(mmap, NULL, bytes, PROT_READ | (is_writable ? PROT_WRITE : 0),
				   MAP_SHARED, fd, LUGE_MMAP_OFFSET(offset));

	*address = luge_mapped_address(result);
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
		mapped = luge_mapped_address(
			LUGE_SYSCALL(mmap, NULL, *bytes, PROT_READ, MAP_PRIVATE, fd));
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
	if (!luge_mapped_address(result))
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

	return luge_mapped_address(result) ? 0 : (int)result;
}

/* The kernel adds 0 to the word, atomically, and wakes nobody. */
int luge_memory_touch(const void *word)
{
	uint32_t unwatched = 0;
	long result = LUGE_SYSCALL(futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
				   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0));

	return result < 0 ? (int)result : 0;
}

int luge_memory_populate(void *address, size_t bytes)
{
	uintptr_t first = luge_align_down((uintptr_t)address, luge_page_bytes());
	long error = LUGE_SYSCALL(madvise, first, (uintptr_t)address + bytes - first,
				  MADV_POPULATE_WRITE);

	/* Linux before 5.14 does not know that advice. */
	if (error == -EINVAL) {
		error = 0;
		for (uintptr_t page = first; page < (uintptr_t)address + bytes && !error;
		     page += luge_page_bytes())
			error = luge_memory_touch((const void *)page);
	}
	/* Both fail with EFAULT where a store would have raised SIGBUS. */
	return error == -EFAULT ? -ENOMEM : (int)error;
}

void luge_memory_drop(void *address, size_t bytes)
{
	LUGE_SYSCALL(madvise, address, bytes, MADV_DONTNEED);
}

void luge_memory_discard(void *address, size_t bytes)
{
	LUGE_SYSCALL(madvise, address, luge_align_down(bytes, luge_page_bytes()), MADV_REMOVE);
}

void luge_memory_flush_code(uint8_t *low, uint8_t *high)
{
	__builtin___clear_cache((char *)low, (char *)high);
}

void luge_memory_prepare_to_publish(void)
{
	if (luge_is_single_threaded())
		LUGE_SYSCALL(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
}

void luge_memory_publish_code(void)
{
	if (luge_is_single_threaded())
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
