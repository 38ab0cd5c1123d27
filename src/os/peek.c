#include "os/peek.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>

#include "base/macros.h"
#include "os/memory.h"
#include "os/signals.h"
#include "os/system.h"
#include "os/task.h"

/* rt_sigprocmask() reads the set before it rejects the operation, so EFAULT means unreadable. */
bool luge_is_readable(uintptr_t address)
{
	uintptr_t page = (uintptr_t)luge_align_down(address, luge_page_bytes());

	return page &&
	       LUGE_SYSCALL(rt_sigprocmask, -1, page, NULL, sizeof(luge_signal_set)) == -EINVAL;
}

static bool peek_within_page(void *copy, uintptr_t address, size_t bytes)
{
	struct iovec to = {copy, bytes}, from = {(void *)address, bytes};
	long got = LUGE_SYSCALL(process_vm_readv, luge_task_pid(), &to, 1, &from, 1, 0);

	if (got >= 0 || got == -EFAULT)
		return got == (long)bytes;
	/* Emulators and sandboxes lack process_vm_readv(). This fallback can race with munmap(). */
	if (!luge_is_readable(address))
		return false;
	memcpy(copy, (const void *)address, bytes);
	return true;
}

size_t luge_peek(void *copy, uintptr_t address, size_t bytes)
{
	size_t done = 0;

	while (done < bytes) {
		size_t rest_of_page = luge_page_bytes() - (address + done) % luge_page_bytes();
		size_t piece = LUGE_MIN(bytes - done, rest_of_page);

		if (!peek_within_page((char *)copy + done, address + done, piece))
			break;
		done += piece;
	}
	return done;
}
