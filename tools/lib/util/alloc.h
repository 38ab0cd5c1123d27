/* Allocation that exits when memory runs out. The results go to free(). */
#pragma once

#include "base/bytes.h"
#include "base/libc_allocator.h"
#include "base/map.h"
#include "lib/util/fail.h"

void luge_check_memory(int error); /* of a function that returns 0 or -ENOMEM */
void *luge_check_alloc(void *allocated);
void *luge_xcalloc(size_t count, size_t item_bytes);    /* zeroed */
void *luge_check_bytes(const struct luge_bytes *bytes); /* their data; there must be some */
char *luge_xstrdup(const char *text);
char *luge_xasprintf(const char *format, ...) LUGE_PRINTF(1, 2);
char *luge_descriptor_path(int fd); /* a copy of luge_descriptor_link() */
