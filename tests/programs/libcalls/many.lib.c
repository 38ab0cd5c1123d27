/* A library that takes some thirty of the stubs. */
#include <stdbool.h>

#include "check.h"

#define EACH(DO)                                                                                  \
	DO(read)                                                                                  \
	DO(readv)                                                                                 \
	DO(pread) DO(write) DO(writev) DO(pwrite) DO(sendfile) DO(splice) DO(fsync) DO(fdatasync) \
		DO(syncfs) DO(sync) DO(msync) DO(flock) DO(lockf) DO(accept) DO(accept4)          \
			DO(connect) DO(recv) DO(recvfrom) DO(recvmsg) DO(send) DO(sendto)         \
				DO(sendmsg) DO(poll) DO(ppoll) DO(select) DO(pselect)             \
					DO(epoll_wait) DO(sleep) DO(nanosleep) DO(pause)
#define DECLARE(name) void never_##name(void) __asm__(#name);
#define CALL(name) never_##name();

EACH(DECLARE)

void plugin_nap(void)
{
	static volatile bool never;

	if (never) {
		EACH(CALL)
	}
	CHECK(!usleep(0));
}
