/* Reading the program's memory during one walk, at addresses that a corrupt stack can supply. */
#pragma once

#include "elf/image.h"

enum {
	LUGE_REACH_BLOCK_BYTES = 1024 /* divides a page */
};

struct luge_reach {
	/* These two are read directly. */
	struct luge_range stack;
	struct luge_range segment; /* the read-only one that was last used */
	/* Anything else is copied by the kernel, a block at a time. */
	struct luge_range copied;
	uint8_t block[LUGE_REACH_BLOCK_BYTES];
};

/* `sp` is the calling thread's, on whichever stack the program was. */
void luge_reach_init(struct luge_reach *reach, uintptr_t sp);

/* Returns false if some of the bytes cannot be read. */
bool luge_reach_read(struct luge_reach *reach, uintptr_t address, void *copy, size_t bytes);

/* The object whose first page is mapped here. It has no segments if that has no ELF header. */
struct luge_image luge_reach_image(const void *start);
