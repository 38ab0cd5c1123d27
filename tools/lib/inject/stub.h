/*
 * The code that luge puts into another process, in the unused end of a page of its own code. One of
 * its threads is sent there to start a new thread, and goes back as it was, all by itself. So luge
 * changes the process in a single step, and need not live to undo anything.
 *
 * The new thread makes a socket pair and an empty file in memory, and posts their numbers in a
 * mailbox. It is then sent a struct luge_stub_request, and answers with the loader's error, or else
 * calls the function. It ends if no request comes.
 *
 * The assembler includes this file for its constants.
 */
#pragma once

/* Where the borrowed thread enters. The kernel goes back two bytes to make a system call again. */
#define LUGE_STUB_ENTRY 2
/* It finds its own address so far below its stack pointer, and the stack pointer at that word. */
#define LUGE_STUB_RED_ZONE_BYTES 128
#define LUGE_STUB_REQUEST_FUNCTION 4
#define LUGE_STUB_REQUEST_LIBRARY 32
#define LUGE_STUB_REQUEST_BYTES (LUGE_STUB_REQUEST_LIBRARY + 4096)

#ifndef __ASSEMBLER__

#include "lib/inject/stack.h"

struct luge_stub_request {
	int32_t flags; /* for dlopen() */
	char function[LUGE_STUB_REQUEST_LIBRARY - LUGE_STUB_REQUEST_FUNCTION];
	char library[LUGE_STUB_REQUEST_BYTES - LUGE_STUB_REQUEST_LIBRARY];
};

struct luge_stub_link {
	int socket;
	int file;        /* or a negative errno value */
	int file_number; /* in the process */
};

/* Starts that thread, and returns copies of its descriptors. Exits if it cannot. */
struct luge_stub_link luge_stub_launch(struct luge_process *process,
				       struct luge_stack_reader *stacks);

#endif
