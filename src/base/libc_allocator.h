/* The C library's heap, for the command and the tests. Its blocks may be passed to free(). */
#pragma once

#include "base/allocator.h"

extern struct luge_allocator luge_libc_allocator;
