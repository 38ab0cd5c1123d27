/* What the kernel and the C library know about threads, asked without allocating or locking. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The kernel's limit, with the terminator. */
#define LUGE_TASK_NAME_BYTES 16

struct luge_stack_bounds {
	uintptr_t low;
	size_t bytes; /* 0 when unknown */
};

/* Call on the main thread, before the other functions here. */
void luge_task_init(void);

uint32_t luge_task_pid(void);
/* Whether the caller is its process's first thread. In a child, that is the one that forked. */
bool luge_task_is_first(void);
/* The effective user id. */
uint32_t luge_task_user(void);

/* The calling thread's id in process `pid`. A vfork child gets that of the thread that made it. */
uint32_t luge_task_id(uint32_t pid);
/* The id that the C library has for the calling thread, or 0. It makes no system call. */
uint32_t luge_task_libc_id(void);

bool luge_task_is_gone(uint32_t pid, uint32_t tid);

/* The number of threads, including a main thread that has exited. 0 if /proc is unavailable. */
unsigned luge_task_count(void);

void luge_task_own_name(char name[LUGE_TASK_NAME_BYTES]);
/* Leaves `name` unchanged if /proc is unavailable. */
void luge_task_name(uint32_t tid, char name[LUGE_TASK_NAME_BYTES]);

struct luge_stack_bounds luge_task_stack(void);
struct luge_stack_bounds luge_task_signal_stack(void);

/* Asks that the calling thread's timers be punctual, and that it then run at once. */
void luge_task_wake_promptly(void);
