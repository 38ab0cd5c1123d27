/* What the assembly interposers call. */
#pragma once

/*
 * dlsym() looks at its return address, and makecontext() is variadic, so C cannot wrap them. The
 * assembly definitions call these with the same arguments, and jump to the address they return.
 */
void *luge_before_dlsym(const void *handle);
void *luge_before_makecontext(const void *context);
