// A seccomp filter on all threads hands each pwrite() to a SIGSYS handler, which does it by other
// means. The kernel kills a thread that makes the call with that signal blocked.
// arch: x86_64 (its handler names the registers)
// exit: 0
// calls: sandboxed=300000
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>

#include "check.h"

static _Atomic long traps;

TRACED void sandboxed(void)
{
	KEEP();
}

TRACED void emulate(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	struct iovec data = {(void *)registers[REG_RSI], registers[REG_RDX]};
	long written = syscall(SYS_pwritev, registers[REG_RDI], &data, 1, registers[REG_R10], 0);

	registers[REG_RAX] = written < 0 ? -errno : written;
	traps++;
}

int main(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pwrite64, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {sizeof(rules) / sizeof(*rules), rules};
	struct sigaction action = {.sa_sigaction = emulate, .sa_flags = SA_SIGINFO | SA_NODEFER};

	CHECK(!sigaction(SIGSYS, &action, NULL) && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter));
	CHECK(pwrite(memfd_create("own", 0), "mine", 4, 0) == 4 && traps);
	for (int i = 0; i < 300000; i++)
		sandboxed();
	puts("ok");
}
