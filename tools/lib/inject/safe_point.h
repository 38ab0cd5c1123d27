/*
 * Finding a thread that can call pthread_create() where it is. That allocates and takes the
 * loader's locks, so the thread must be in the midst of nothing that the C library, the loader or
 * an allocator does, and in no signal handler. It needs room on its stack too.
 */
#pragma once

#include "lib/inject/stack.h"

/* Stops threads, one at a time, until one is so. Exits if none is for some seconds. */
void luge_safe_point_find(struct luge_stop *stop, struct luge_process *process,
			  struct luge_stack_reader *stacks);
