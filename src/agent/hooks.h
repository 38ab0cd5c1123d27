/* What the assembly interposers call. */
#pragma once

#include <stddef.h>

/*
 * dlsym() looks at its return address, and makecontext() is variadic, so C cannot wrap them. The
 * assembly definitions call these with the same arguments, and jump to the address they return.
 */
void *luge_before_dlsym(const void *handle);
void *luge_before_makecontext(const void *context);

/* The part of that hook which an attached agent needs too. */
void luge_before_mprotect(const void *address, size_t bytes, int protection);
