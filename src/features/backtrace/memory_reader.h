/* Reading the program's memory during one walk, at addresses that a corrupt stack can supply. */
#pragma once

#include "elf/image.h"

enum {
	LUGE_MEMORY_READER_BLOCK_BYTES = 1024 /* divides a page */
};

struct luge_memory_reader {
	/* `stack` and `segment` are read directly. */
	struct luge_range stack;
	struct luge_range segment; /* the read-only segment that was last used */
	/* Anything else is copied by the kernel, a block at a time. */
	struct luge_range copied;
	uint8_t block[LUGE_MEMORY_READER_BLOCK_BYTES];
};

/* `sp` is the calling thread's, on whichever stack the program was. */
void luge_memory_reader_init(struct luge_memory_reader *memory, uintptr_t sp);

/* Returns false if some of the bytes cannot be read. */
bool luge_memory_reader_read(struct luge_memory_reader *memory, uintptr_t address, void *copy,
			     size_t bytes);
