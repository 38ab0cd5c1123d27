/* Descriptors and temporary files. */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* Reads up to `bytes`, and returns how many the file has there. An error counts as its end. */
size_t luge_read_at(int fd, uint64_t offset, void *data, size_t bytes);

struct luge_descriptor_link {
	char text[32];
};

/* A path that opens the descriptor's file anew, in this process. */
struct luge_descriptor_link luge_descriptor_link(int fd);

/* Raises the limit on descriptors as far as it may. Returns the limit, or UINT64_MAX if unknown. */
uint64_t luge_descriptors_take_all(void);

const char *luge_temporary_folder(void);
/* Opens a file there that has no name, to write and read. Returns 0 or a negative errno value. */
int luge_temporary_open(FILE **file);
