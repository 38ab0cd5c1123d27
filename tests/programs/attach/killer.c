/*
 * killer N PROGRAM...: runs the program, and kills it as it begins the Nth of the system calls by
 * which luge acts on another process. The status is the program's, as a shell gives it.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "check.h"

static int is_step(const struct user_regs_struct *registers)
{
	long call = (long)registers->orig_rax;

	return call == SYS_ptrace || call == SYS_waitid || call == SYS_pwrite64 ||
	       call == SYS_pidfd_getfd || call == SYS_sendmsg || call == SYS_recvmsg;
}

int main(int argc, char **argv)
{
	int steps_left = atoi(argv[1]), status, signal = 0, is_entry = 0;
	pid_t pid = fork();

	CHECK(argc > 2 && pid >= 0);
	if (!pid)
		CHECK(!ptrace(PTRACE_TRACEME, 0, NULL, NULL) && !execv(argv[2], argv + 2));
	CHECK(waitpid(pid, &status, 0) == pid);
	CHECK(!ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL));
	for (;;) {
		struct user_regs_struct registers;

		ptrace(PTRACE_SYSCALL, pid, NULL, signal);
		CHECK(waitpid(pid, &status, 0) == pid);
		if (!WIFSTOPPED(status))
			return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		signal = WSTOPSIG(status) & 0x80 ? 0 : WSTOPSIG(status);
		is_entry ^= !signal;
		if (!signal && is_entry && !ptrace(PTRACE_GETREGS, pid, NULL, &registers) &&
		    is_step(&registers) && !--steps_left)
			kill(pid, SIGKILL);
	}
}
