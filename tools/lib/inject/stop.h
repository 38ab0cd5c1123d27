/*
 * Holding one thread of another process for a moment. If luge is killed meanwhile, the kernel lets
 * the thread go on from the registers that it has.
 */
#pragma once

#include <sys/user.h>

#include "lib/inject/process.h"

struct luge_stop {
	const struct luge_process *process;
	pid_t tid;
	struct user_regs_struct registers;
};

/* What a stop does to a thread that is asleep in a system call. */
enum luge_wait_kind {
	LUGE_WAIT_RESUMES,  /* nothing: the call goes on, and ends on time */
	LUGE_WAIT_RESTARTS, /* the call begins again, with the whole of any timeout */
	LUGE_WAIT_FRAGILE,  /* it may end early with its work part done, or luge does not know it */
};

enum luge_wait_kind luge_wait_kind_of(const struct luge_thread_place *place);

/* Returns false if the thread has ended, or has taken a signal instead. Exits if that is denied. */
bool luge_stop_begin(struct luge_stop *stop, const struct luge_process *process, pid_t tid);
void luge_stop_end(const struct luge_stop *stop);

/* Its `call` is -1 unless the stop has interrupted one. */
struct luge_thread_place luge_stop_place(const struct luge_stop *stop);

/* Whether it is in a sequence that the kernel would have begun again, as allocators have. */
bool luge_stop_is_in_sequence(const struct luge_stop *stop);

/* Gives the thread all of `registers` in one step. */
bool luge_stop_commit(const struct luge_stop *stop);
