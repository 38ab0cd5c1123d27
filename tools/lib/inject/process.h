/* Another process, as /proc shows it. Nothing here disturbs it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "lib/util/array.h"

/* The way to record a program that luge cannot attach to. */
#define LUGE_RESTART_ADVICE "start it with luge record --start off, and use luge ctl"

struct luge_region {
	uint64_t low;
	uint64_t high;
	uint64_t offset;
	uint64_t inode;
	bool is_executable;
	char *name; /* in the process's mount namespace; it may be empty */
};

struct luge_process {
	pid_t pid;
	int handle; /* a pidfd, which becomes readable when the process ends */
	int memory;
	LUGE_ARRAY(struct luge_region) regions;
};

struct luge_thread_status {
	char name[16];
	char state; /* as ps shows it; 0 if the thread is gone */
	pid_t process;
	pid_t tracer;
	uid_t user;
	unsigned seccomp_mode;
	bool has_shadow_stack;
};

/* Where a thread is that is not running. */
struct luge_thread_place {
	long call; /* the system call, or -1 */
	uint64_t arguments[6];
	uint64_t sp;
	uint64_t pc;
};

typedef LUGE_ARRAY(pid_t) luge_thread_ids;

/* Says that luge cannot attach to the process, and why, and exits. */
_Noreturn void luge_process_refuse(const struct luge_process *process, const char *format, ...)
	LUGE_PRINTF(2, 3);
/* Does so if it has ended, or has replaced its program since `memory` was opened. */
void luge_process_check_alive(const struct luge_process *process);

void luge_process_close(struct luge_process *process);

/* Both return whether they copied all. Writing works on code too, while a thread is stopped. */
bool luge_process_read(const struct luge_process *process, uint64_t address, void *data,
		       size_t bytes);
bool luge_process_write(const struct luge_process *process, uint64_t address, const void *data,
			size_t bytes);

void luge_process_read_regions(struct luge_process *process);
/* Or NULL. It lasts until they are read again. */
const struct luge_region *luge_process_region(const struct luge_process *process, uint64_t address);

/* The items are to be freed. */
luge_thread_ids luge_process_threads(const struct luge_process *process);
struct luge_thread_status luge_thread_status(pid_t pid, pid_t tid);
/* Whether it is one of those that luge has started in the process. */
bool luge_thread_is_luges(const struct luge_thread_status *status);
/* Returns false if it is running, or gone. */
bool luge_thread_place(const struct luge_process *process, pid_t tid,
		       struct luge_thread_place *place);
