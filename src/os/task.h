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

/* Call on the main thread, before the others. */
void luge_task_init(void);

uint32_t luge_task_pid(void);
/* The effective one. */
uint32_t luge_task_user(void);

/* The calling thread's id in process `pid`. A vfork child gives that of the thread it borrows. */
uint32_t luge_task_id(uint32_t pid);

bool luge_task_is_gone(uint32_t pid, uint32_t tid);

/* With a main thread that has left. Returns 0 if /proc cannot tell. */
unsigned luge_task_count(void);

void luge_task_own_name(char name[LUGE_TASK_NAME_BYTES]);
/* Leaves the name as it is if /proc cannot give it. */
void luge_task_name(uint32_t tid, char name[LUGE_TASK_NAME_BYTES]);

struct luge_stack_bounds luge_task_stack(void);
struct luge_stack_bounds luge_task_signal_stack(void);
