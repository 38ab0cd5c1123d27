/* Reads the mapped part of a chunk word by word, so that no word of a live file tears. */
#pragma once

#include <stdbool.h>

#include "format/layout.h"
#include "lib/trace/loader.h"

struct luge_view {
	int fd;
	struct luge_mapped_record record;
	void *mapping; /* NULL if nothing writes to the file */
	size_t mapping_bytes;
};

/* The record's state is aligned to a word. Returns 0 or a negative errno value. */
int luge_view_open(struct luge_view *view, int fd, const struct luge_mapped_record *record,
		   bool is_live);
void luge_view_close(struct luge_view *view);

/*
 * The words lie within the part, from `offset` bytes past the start of its state. They are read in
 * order, and after all that was read before. Returns how many of them the file has.
 */
size_t luge_view_read(const struct luge_view *view, uint64_t offset, uint64_t *words, size_t count);

/* Returns false, with a warning, if the mapped part cannot be read. */
bool luge_loader_view(struct luge_loader *loader, const struct luge_mapped_record *record,
		      struct luge_view *view);
