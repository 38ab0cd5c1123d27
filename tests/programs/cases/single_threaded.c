// Must be the only thread: counts /proc/self/task, then unshares a user namespace, which
// gives EINVAL in a threaded process (a refusal by policy, such as EPERM, is accepted).
// helper: no
// native: it has a thread of its own
// exit: 0
// calls: solo_work=100000
#include <dirent.h>
#include <errno.h>
#include <sched.h>

#include "check.h"

static volatile long n;

TRACED void solo_work(void)
{
	n++;
}

int main(void)
{
	int tasks = 0;
	for (int i = 0; i < 50000; i++)
		solo_work();
	DIR *d = opendir("/proc/self/task");
	CHECK(d);
	for (struct dirent *e; (e = readdir(d));)
		tasks += e->d_name[0] != '.';
	closedir(d);
	CHECK(tasks == 1);
	CHECK(access("/proc/self/ns/user", F_OK) || !unshare(CLONE_NEWUSER) || errno != EINVAL);
	for (int i = 0; i < 50000; i++)
		solo_work();
	CHECK(n == 100000);
	puts("ok");
}
