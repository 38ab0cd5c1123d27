/*
 * Calling the C library directly, bypassing interposers. A sanitizer's interceptors run the
 * program's deferred signal handlers, and crash on a thread that they did not see start. Other
 * interposers take the program's locks.
 */
#pragma once

#include "elf/image.h"

/* Whether the process runs on a release of glibc before this one, such as "2.34". */
bool luge_libc_is_before(const char *version);

/*
 * Binds the agent's interposed imports to the C library, except malloc and its family, since a
 * process must use one allocator. Call it before the functions below.
 */
void luge_libc_init(void);

/* The default version of a function of the C library, or NULL. It takes no lock. */
void *luge_libc_function(const char *name);

/* Whether another object interposes the function. It takes the loader's lock. */
bool luge_libc_is_interposed(const char *name);

/* Whether the loaded object is the C library or, before glibc 2.34, a part such as libpthread. */
bool luge_libc_is(const struct luge_image *image);

/* Whether the name is malloc, or another of those that an allocator replaces. */
bool luge_libc_is_allocator(const char *name);
