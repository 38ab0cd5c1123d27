#include "os/peek.h"

#include <errno.h>
#include <sys/uio.h>

#include "base/macros.h"
#include "os/signals.h"
#include "os/syscall.h"

/* Every page is a multiple of this, so the bytes of one block are all readable or all not. */
#define BLOCK_BYTES 4096

/* rt_sigprocmask() reads the set before it rejects the operation, so EFAULT means unreadable. */
bool luge_is_readable(uintptr_t address)
{
	uintptr_t block = (uintptr_t)luge_align_down(address, BLOCK_BYTES);

	return block &&
	       LUGE_SYSCALL(rt_sigprocmask, -1, block, NULL, sizeof(luge_signal_set)) == -EINVAL;
}

/* It can fault if another thread unmaps the block meanwhile. */
static bool copy_if_readable(char *copy, uintptr_t address, size_t bytes)
{
	if (!luge_is_readable(address))
		return false;
	for (size_t i = 0; i < bytes; i++)
		copy[i] = ((const volatile char *)address)[i];
	return true;
}

/* It names the calling thread, since the process's id has no memory once the main thread ends. */
static bool peek_within_block(char *copy, uintptr_t address, size_t bytes)
{
	struct iovec to = {copy, bytes}, from = {(void *)address, bytes};
	long got = LUGE_SYSCALL(process_vm_readv, LUGE_SYSCALL(gettid, 0), &to, 1, &from, 1, 0);

	/* Emulators and sandboxes lack process_vm_readv(). */
	return got >= 0 || got == -EFAULT ? got == (long)bytes
					  : copy_if_readable(copy, address, bytes);
}

static size_t within_block(uintptr_t address, size_t bytes)
{
	return LUGE_MIN(bytes, BLOCK_BYTES - address % BLOCK_BYTES);
}

size_t luge_peek(void *copy, uintptr_t address, size_t bytes)
{
	size_t done = 0;

	while (done < bytes) {
		size_t piece = within_block(address + done, bytes - done);

		if (!peek_within_block((char *)copy + done, address + done, piece))
			break;
		done += piece;
	}
	return done;
}

size_t luge_peek_text(char *copy, uintptr_t address, size_t bytes,
		      struct luge_stack_bounds own_stack, bool *is_whole)
{
	size_t done = 0;

	*is_whole = false;
	while (done < bytes && !*is_whole) {
		size_t end = done + within_block(address + done, bytes - done);
		bool is_own = address + done - own_stack.low < own_stack.bytes;

		if (!(is_own ? copy_if_readable : peek_within_block)(copy + done, address + done,
								     end - done))
			break;
		/* NOLINTNEXTLINE(clang-analyzer-core.*): the kernel has filled these bytes */
		while (done < end && copy[done])
			done++;
		*is_whole = done < end;
	}
	return done;
}
