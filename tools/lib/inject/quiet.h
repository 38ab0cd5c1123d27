/*
 * An agent that has detached gives up its memory when it is started again. A thread can have been
 * preempted in it since before then, or be in a signal handler that interrupted it.
 */
#pragma once

#include "lib/inject/stack.h"

/* Returns once each thread has been seen outside the agent. Exits if one stays for long. */
void luge_quiet_await(struct luge_process *process, struct luge_stack_reader *stacks);
