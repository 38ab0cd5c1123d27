/*
 * The agent's share of a limited address space (RLIMIT_AS and RLIMIT_DATA). What the program will
 * need cannot be known, so the agent takes a small part, and gives up what matters least first.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* As address space runs out, later priorities are refused first. */
enum luge_priority {
	LUGE_PRIORITY_ESSENTIAL, /* the recording stops without it */
	LUGE_PRIORITY_THREAD,    /* one thread goes unrecorded without it */
	LUGE_PRIORITY_GROWTH,    /* a ring stays small, or a thread waits, without it */
};

/* Call once, before the rest. Scalar code cannot ask the C library for the page size. */
void luge_address_space_init(size_t system_page_bytes);

/*
 * luge_address_space_take() accounts for bytes that the caller is about to map, or returns false if
 * they would exceed the agent's share. The two functions take no lock and touch no vector register.
 */
bool luge_address_space_take(size_t bytes, enum luge_priority priority);
void luge_address_space_give_back(size_t bytes);

/* luge_memory_map() and luge_memory_unmap(), within the share. */
void *luge_address_space_map(size_t bytes, enum luge_priority priority);
void luge_address_space_unmap(const void *address, size_t bytes);
