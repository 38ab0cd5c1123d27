#include "lib/inject/stop.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/inject/obstacles.h"
#include "os/kernel.h"

/* The results with which the kernel marks a call that it is going to make again. */
enum {
	RESTART = 512,
	RESTART_UNLESS_HANDLED = 514,
	RESTART_FROM_BLOCK = 516,
};

enum {
	GET_RSEQ_CONFIGURATION = 0x420f, /* from Linux 5.13 */
	CHECK_NS = 10000000,
	/* Of those checks, for a thread that neither stops nor ends. */
	CHECKS_MAX = 6000,
};

enum luge_wait_kind luge_wait_kind_of(const struct luge_thread_place *place)
{
	switch (place->call) {
	case SYS_clock_nanosleep:
	case SYS_futex:
	case SYS_nanosleep:
	case SYS_pause:
	case SYS_poll:
	case SYS_ppoll:
	case SYS_pselect6:
	case SYS_restart_syscall:
	case SYS_rt_sigsuspend:
	case SYS_select:
	case SYS_wait4:
	case SYS_waitid:
		return LUGE_WAIT_RESUMES;
	case SYS_recvfrom:
		return place->arguments[3] & MSG_WAITALL ? LUGE_WAIT_FRAGILE : LUGE_WAIT_RESTARTS;
	case SYS_recvmsg:
		return place->arguments[2] & MSG_WAITALL ? LUGE_WAIT_FRAGILE : LUGE_WAIT_RESTARTS;
	case SYS_accept:
	case SYS_accept4:
	case SYS_epoll_pwait:
	case SYS_epoll_pwait2:
	case SYS_epoll_wait:
	case SYS_io_getevents:
	case SYS_msgrcv:
	case SYS_read:
	case SYS_readv:
	case SYS_rt_sigtimedwait:
	case SYS_semop:
	case SYS_semtimedop:
		return LUGE_WAIT_RESTARTS;
	default:
		return LUGE_WAIT_FRAGILE;
	}
}

struct luge_thread_place luge_stop_place(const struct luge_stop *stop)
{
	const struct user_regs_struct *registers = &stop->registers;
	bool is_interrupted = -registers->rax >= RESTART && -registers->rax <= RESTART_FROM_BLOCK;

	return (struct luge_thread_place){
		.call = is_interrupted ? (long)registers->orig_rax : -1,
		.arguments = {registers->rdi, registers->rsi, registers->rdx, registers->r10,
			      registers->r8, registers->r9},
		.sp = registers->rsp,
		.pc = registers->rip,
	};
}

bool luge_stop_commit(const struct luge_stop *stop)
{
	return !ptrace(PTRACE_SETREGS, stop->tid, NULL, &stop->registers);
}

/* These give EINTR for a mere stop, and have then done nothing. */
static bool can_be_repeated(long call)
{
	return call == SYS_write || call == SYS_writev || call == SYS_sendto ||
	       call == SYS_sendmsg ||
	       luge_wait_kind_of(&(struct luge_thread_place){.call = call}) == LUGE_WAIT_RESTARTS;
}

/* If a signal's handler runs first, the kernel makes the result EINTR again. */
static void hide_interruption(struct luge_stop *stop)
{
	if (-stop->registers.rax != EINTR || !can_be_repeated((long)stop->registers.orig_rax))
		return;
	stop->registers.rax = -(uint64_t)RESTART_UNLESS_HANDLED;
	luge_stop_commit(stop);
}

/*
 * The report is left unread: once it is read, a signal that the thread was about to take would be
 * lost if luge were killed. A main thread that ends alone makes no report.
 */
static siginfo_t await_report(const struct luge_process *process, pid_t tid)
{
	static const struct timespec check = {.tv_nsec = CHECK_NS};
	siginfo_t report = {0};
	sigset_t child, previous;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, &previous);
	for (int checks = 0;
	     !waitid(P_PID, (id_t)tid, &report, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) &&
	     !report.si_pid;
	     checks++) {
		if (checks == CHECKS_MAX)
			luge_process_refuse(
				process,
				"its thread %d does not respond; if its cgroup is frozen, thaw it",
				tid);
		if (sigtimedwait(&child, NULL, &check) < 0 &&
		    luge_thread_status(process->pid, tid).state == 'Z')
			break;
	}
	sigprocmask(SIG_SETMASK, &previous, NULL);
	return report;
}

/* Ctrl-Z must not stop luge while that holds a thread. */
static void defer_suspension(int how)
{
	sigset_t suspension;

	sigemptyset(&suspension);
	sigaddset(&suspension, SIGTSTP);
	sigprocmask(how, &suspension, NULL);
}

static bool seize(struct luge_stop *stop, const struct luge_process *process, pid_t tid)
{
	siginfo_t report;

	*stop = (struct luge_stop){.process = process, .tid = tid};
	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) < 0) {
		int error = errno;
		char state = luge_thread_status(process->pid, tid).state;

		if (error == ESRCH || !state || state == 'Z' || state == 'X')
			return false;
		luge_obstacles_explain_denial(process, tid, error);
	}
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	report = await_report(process, tid);
	if (report.si_code != CLD_TRAPPED) {
		/* Until its tracer has seen it go, the thread keeps the process from ending. */
		waitpid(tid, NULL, WNOHANG | __WALL);
		return false;
	}
	if (report.si_status >> 8 != PTRACE_EVENT_STOP) {
		ptrace(PTRACE_DETACH, tid, NULL, (void *)(uintptr_t)report.si_status);
		return false;
	}
	if ((uint8_t)report.si_status != SIGTRAP)
		luge_process_refuse(process, "it has been stopped; continue it with kill -CONT %d",
				    process->pid);
	if (ptrace(PTRACE_GETREGS, tid, NULL, &stop->registers) < 0) {
		luge_stop_end(stop);
		return false;
	}
	hide_interruption(stop);
	return true;
}

bool luge_stop_begin(struct luge_stop *stop, const struct luge_process *process, pid_t tid)
{
	bool is_held;

	defer_suspension(SIG_BLOCK);
	is_held = seize(stop, process, tid);
	if (!is_held)
		defer_suspension(SIG_UNBLOCK);
	return is_held;
}

/* That fails only for a thread that has been killed. */
void luge_stop_end(const struct luge_stop *stop)
{
	if (ptrace(PTRACE_DETACH, stop->tid, NULL, NULL) < 0)
		luge_process_refuse(stop->process, "it has ended");
	defer_suspension(SIG_UNBLOCK);
}

bool luge_stop_is_in_sequence(const struct luge_stop *stop)
{
	const struct luge_process *process = stop->process;
	struct {
		uint64_t address;
		uint32_t bytes, signature, flags, padding;
	} configuration = {0};
	struct {
		uint64_t processor, sequence;
	} area;
	struct {
		uint64_t flags, start, bytes;
	} sequence;

	return syscall(SYS_ptrace, GET_RSEQ_CONFIGURATION, stop->tid, sizeof(configuration),
		       &configuration) > 0 &&
	       configuration.address &&
	       luge_process_read(process, configuration.address, &area, sizeof(area)) &&
	       area.sequence &&
	       luge_process_read(process, area.sequence, &sequence, sizeof(sequence)) &&
	       stop->registers.rip - sequence.start < sequence.bytes;
}
