/*
 * A list of the agent's mappings, so that all can be given back without knowing who has them. It is
 * kept only in an agent that luge has attached. It takes no lock, and all is scalar code.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct luge_pages {
	void *address;
	size_t bytes;
	bool is_file; /* they were mapped from one, shared */
};

/* Enough for twice as many mappings as the kernel allows by default. Any more go unlisted. */
#define LUGE_LEDGER_BYTES (3 << 20)

/* Lists the mappings that are made from now on, in zeroed memory of that size. Call it once. */
void luge_ledger_open(void *memory);

/*
 * For os/memory.c, which adds pages after mapping them and removes them before unmapping them. So
 * the list never has what the program might own.
 */
void *luge_ledger_add(void *address, size_t bytes, bool is_file); /* which may be NULL */
/* Removes each mapping that overlaps the range, and returns the last; or no pages. */
struct luge_pages luge_ledger_remove(const void *address, size_t bytes);

/* The visitor may remove the pages. */
void luge_ledger_each(void (*visit)(struct luge_pages pages));
