/* A library that takes some thirty of the stubs. */
#include "check.h"

/* The calls are never made, so only their names matter. */
#ifdef __x86_64__
#define CALL "call \\name@PLT"
#else
#define CALL "bl \\name"
#endif

__asm__(".text\n"
	".irp name, read, readv, pread, write, writev, pwrite, sendfile, splice, fsync, fdatasync, "
	"syncfs, sync, msync, flock, lockf, accept, accept4, connect, recv, recvfrom, recvmsg, "
	"send, sendto, sendmsg, poll, ppoll, select, pselect, epoll_wait, sleep, nanosleep, pause\n" CALL
	"\n.endr\n");

void plugin_nap(void)
{
	CHECK(!usleep(0));
}
